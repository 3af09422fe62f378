#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <sys/types.h>

namespace hone::emulator {

/// Memory that can be mapped at several addresses, and by several processes. Failures are ApiErrors.
class SharedFile {
public:
  /// How another process of the same user finds it, for as long as this one keeps it.
  struct Name {
    pid_t process;
    int descriptor;
    uint64_t inode;
    uint64_t size;
  };

  explicit SharedFile(size_t size);
  explicit SharedFile(const Name &name);
  SharedFile(const SharedFile &) = delete;
  SharedFile &operator=(const SharedFile &) = delete;
  ~SharedFile();

  /// The caller keeps its descriptor.
  static std::shared_ptr<SharedFile> fromDescriptor(int descriptor);
  /// Puts a file with the same contents in the place of these whole pages.
  static std::shared_ptr<SharedFile> replacing(std::span<std::byte> pages);

  Name exportName();
  /// For the program to own.
  int exportDescriptor();
  uint64_t inode() const { return name_.inode; }
  size_t size() const { return name_.size; }

  /// Unmapped with the last copy of the result.
  std::shared_ptr<std::byte> map() const;
  void mapOver(std::span<std::byte> pages) const;

  /// Whether another process may have it.
  bool isExported = false;

private:
  SharedFile() = default;
  void adopt(int descriptor);

  Name name_{};
};

/// Zeroed pages that cost nothing until they are touched, unmapped with the last copy of the result.
std::shared_ptr<std::byte> mapPages(size_t size, bool accessible = true);

/// Puts pages that cannot be used in the place of these.
void clearPages(std::span<std::byte> pages);

} // namespace hone::emulator
