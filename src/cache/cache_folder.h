#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

namespace hone::cache {

// What the caches of variants and of headers have in common.

/// HONE_CACHE_DIR, $XDG_CACHE_HOME/hone or ~/.cache/hone.
std::filesystem::path defaultCacheFolder();

/// Whether it is a folder of the user's that nobody else can write to.
bool isPrivateFolder(const std::filesystem::path &folder);

/// Creates the folder if it is missing. Returns whether it is private.
bool makePrivateFolder(const std::filesystem::path &folder);

struct CacheFile {
  std::filesystem::path path;
  uint64_t bytes;
  std::filesystem::file_time_type used;
};

/// The files under `folder`, at any depth.
std::vector<CacheFile> newestFirst(const std::filesystem::path &folder);

struct CacheUsage {
  uint64_t entries = 0;
  uint64_t bytes = 0;
};

CacheUsage usageOf(const std::filesystem::path &folder);

/// Throws an Error if something stays.
void clearFolder(const std::filesystem::path &folder);

} // namespace hone::cache
