#include "variant/cache.h"

#include "support/environment.h"
#include "support/error.h"
#include "support/files.h"
#include "support/log.h"

#include <algorithm>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace hone {
namespace fs = std::filesystem;
namespace {

struct Entry {
  fs::path path;
  uint64_t bytes;
  fs::file_time_type used;
};

/// Other processes may remove files meanwhile, so errors only shorten the list.
void collectEntries(const fs::path &folder, std::vector<Entry> &entries) {
  std::error_code error;
  for (fs::directory_iterator item(folder, error); !error && item != fs::directory_iterator();
       item.increment(error)) {
    std::error_code vanished;
    const fs::file_status status = item->symlink_status(vanished);
    if (fs::is_directory(status)) {
      collectEntries(item->path(), entries);
    } else if (fs::is_regular_file(status)) {
      const uint64_t bytes = item->file_size(vanished);
      if (!vanished)
        entries.push_back({item->path(), bytes, item->last_write_time(vanished)});
    }
  }
}

std::vector<Entry> newestFirst(const fs::path &folder) {
  std::vector<Entry> entries;
  collectEntries(folder, entries);
  std::ranges::sort(entries, std::greater(), &Entry::used);
  return entries;
}

void evict(const Entry &entry) {
  unlink(entry.path.c_str());
  rmdir(entry.path.parent_path().c_str());
}

std::string fileName(const Facts &facts) { return digestOf(encode(facts)); }

/// The key is stored too, so that a file moved to another kernel's folder is not taken for its code.
std::optional<Variant> readEntry(const fs::path &path, const std::string &kernelKey) {
  try {
    const std::string contents = readFile(path);
    if (!contents.starts_with(kernelKey))
      fail("it belongs to another kernel");
    auto variant = decode<Variant>(std::string_view(contents).substr(kernelKey.size()));
    if (fileName(variant.facts) != path.filename())
      fail("it holds other facts");
    return variant;
  } catch (const Error &error) {
    log("ignoring cache entry {}: {}", path.string(), error.what());
    return std::nullopt;
  }
}

} // namespace

Cache Cache::open() {
  if (const auto folder = environmentValue("HONE_CACHE_DIR"))
    return Cache(*folder);
  if (const auto base = environmentValue("XDG_CACHE_HOME"))
    return Cache(fs::path(*base) / "hone");
  if (const auto home = environmentValue("HOME"))
    return Cache(fs::path(*home) / ".cache/hone");
  return Cache(fmt::format("/tmp/hone-cache-{}", geteuid()));
}

// Made absolute, as the program may change its working folder.
Cache::Cache(const fs::path &folder, uint64_t limit) : folder_(fs::absolute(folder)), limit_(limit) {}

bool Cache::isPrivate() const {
  struct stat status{};
  return lstat(entries().c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

std::optional<Variant> Cache::find(const std::string &kernelKey, const Facts &facts) const {
  const fs::path path = entries() / kernelKey / fileName(facts);
  std::error_code ignored;
  if (!isPrivate() || !fs::is_regular_file(path, ignored))
    return std::nullopt;
  utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
  return readEntry(path, kernelKey);
}

std::vector<Variant> Cache::recent(const std::string &kernelKey, size_t count) const {
  std::vector<Variant> variants;
  if (isPrivate())
    for (const Entry &entry : newestFirst(entries() / kernelKey))
      if (variants.size() < count && !entry.path.has_extension())
        if (auto variant = readEntry(entry.path, kernelKey))
          variants.push_back(std::move(*variant));
  return variants;
}

void Cache::store(const std::string &kernelKey, const Variant &variant) const {
  std::error_code ignored;
  fs::create_directories(folder_, ignored);
  mkdir(entries().c_str(), S_IRWXU);
  if (!isPrivate())
    fail("{} is not a folder that only you can write to", entries().string());
  const fs::path kernelFolder = entries() / kernelKey;
  mkdir(kernelFolder.c_str(), S_IRWXU);
  writeFileAtomically(kernelFolder / fileName(variant.facts), kernelKey + encode(variant), S_IRUSR | S_IWUSR);

  uint64_t bytes = 0;
  size_t siblings = 0;
  for (const Entry &entry : newestFirst(entries())) {
    const bool surplus = entry.path.parent_path() == kernelFolder && ++siblings > limitPerKernel;
    bytes += surplus ? 0 : entry.bytes;
    if (surplus || bytes > limit_)
      evict(entry);
  }
}

Cache::Usage Cache::usage() const {
  Usage usage;
  for (const Entry &entry : newestFirst(entries())) {
    ++usage.entries;
    usage.bytes += entry.bytes;
  }
  return usage;
}

void Cache::clear() const {
  std::error_code error;
  fs::remove_all(entries(), error);
  if (error)
    fail("cannot clear {}: {}", entries().string(), error.message());
}

} // namespace hone
