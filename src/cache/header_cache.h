#pragma once

#include "cache/cache_folder.h"

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace hone::cache {

/// honecc's precompiled headers on disk, a file for each key. Many processes may use it at once. Whatever is
/// missing, damaged or not private to the user reads as absent.
class HeaderCache {
public:
  static constexpr uint64_t limitBytes = uint64_t{1} << 30;

  /// The bytes stay valid while a copy of this lives, even if the entry is evicted. They are aligned to 16.
  struct Contents {
    std::shared_ptr<const void> owner;
    std::string_view bytes;
  };

  /// Beside the variants. Nothing is created until it is needed.
  static HeaderCache open() { return HeaderCache(defaultCacheFolder()); }
  explicit HeaderCache(const std::filesystem::path &folder, uint64_t limit = limitBytes);

  /// `key` comes from digestOf.
  std::optional<Contents> find(const std::string &key) const;
  /// Evicts the least recently used entries past the limit. Throws an Error if it cannot write.
  void store(const std::string &key, std::string_view bytes) const;
  /// Whether a store is likely to succeed, so that making an entry is worth its time.
  bool hasRoom() const;
  /// Runs `work` once no other process is running it for `key`, or has been for too long. Under `make -j`
  /// one process thus makes an entry for all.
  void takeTurn(const std::string &key, const std::function<void()> &work) const;

  CacheUsage usage() const { return usageOf(entries_); }
  void clear() const { clearFolder(entries_); }

private:
  std::filesystem::path entries_;
  uint64_t limit_;
};

} // namespace hone::cache
