#include "cache/cache_folder.h"

#include "support/environment.h"
#include "support/error.h"

#include <algorithm>
#include <sys/stat.h>
#include <unistd.h>

namespace hone::cache {
namespace fs = std::filesystem;
namespace {

/// Other processes may remove files meanwhile, so errors only shorten the list.
void collectFiles(const fs::path &folder, std::vector<CacheFile> &files) {
  std::error_code error;
  for (fs::directory_iterator item(folder, error); !error && item != fs::directory_iterator();
       item.increment(error)) {
    std::error_code vanished;
    const fs::file_status status = item->symlink_status(vanished);
    if (fs::is_directory(status)) {
      collectFiles(item->path(), files);
    } else if (fs::is_regular_file(status)) {
      const uint64_t bytes = item->file_size(vanished);
      if (!vanished)
        files.push_back({item->path(), bytes, item->last_write_time(vanished)});
    }
  }
}

} // namespace

fs::path defaultCacheFolder() {
  if (const auto folder = environmentValue("HONE_CACHE_DIR"))
    return *folder;
  if (const auto base = environmentValue("XDG_CACHE_HOME"))
    return fs::path(*base) / "hone";
  if (const auto home = environmentValue("HOME"))
    return fs::path(*home) / ".cache/hone";
  return fmt::format("/tmp/hone-cache-{}", geteuid());
}

bool isPrivateFolder(const fs::path &folder) {
  struct stat status{};
  return lstat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

bool makePrivateFolder(const fs::path &folder) {
  std::error_code ignored;
  fs::create_directories(folder.parent_path(), ignored);
  mkdir(folder.c_str(), S_IRWXU);
  return isPrivateFolder(folder);
}

std::vector<CacheFile> newestFirst(const fs::path &folder) {
  std::vector<CacheFile> files;
  collectFiles(folder, files);
  std::ranges::sort(files, std::greater(), &CacheFile::used);
  return files;
}

CacheUsage usageOf(const fs::path &folder) {
  CacheUsage usage;
  for (const CacheFile &file : newestFirst(folder)) {
    usage.entries += !file.path.has_extension(); // Drafts and locks have one.
    usage.bytes += file.bytes;
  }
  return usage;
}

void clearFolder(const fs::path &folder) {
  std::error_code error;
  fs::remove_all(folder, error);
  if (error)
    fail("cannot clear {}: {}", folder.string(), error.message());
}

} // namespace hone::cache
