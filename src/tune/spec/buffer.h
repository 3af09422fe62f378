#pragma once

#include "support/files.h"

#include <memory>
#include <span>

namespace hone::tune {

/// Bytes that forked processes share. They start as zeros, which take no memory.
class Buffer {
public:
  /// Whole pages, of which `bytes` is the buffer's part.
  struct View {
    std::span<std::byte> bytes;
    std::shared_ptr<void> pages;
  };

  explicit Buffer(size_t size);

  size_t size() const { return size_; }
  /// Writes to it change the buffer.
  View original() const;
  /// Writes to it do not.
  View copy() const;

private:
  View map(int flags) const;

  std::unique_ptr<MemoryFile> file_ = std::make_unique<MemoryFile>();
  size_t size_;
};

} // namespace hone::tune
