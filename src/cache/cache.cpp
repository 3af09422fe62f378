#include "cache/cache.h"

#include "protocol/messages.h"
#include "support/error.h"
#include "support/files.h"
#include "support/log.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace hone::cache {
namespace fs = std::filesystem;
namespace {

void evict(const fs::path &entry) {
  unlink(entry.c_str());
  rmdir(entry.parent_path().c_str());
}

/// An entry starts with this. It covers the names too, so that a file that was moved is not taken for other
/// code.
std::string checksumOf(const fs::path &entry, std::string_view bytes) {
  return protocol::digestOf(fmt::format("{}/{} {}", entry.parent_path().filename().string(),
                                        entry.filename().string(), protocol::digestOf(bytes)));
}

std::optional<std::string> readEntry(const fs::path &path) {
  try {
    const std::string contents = readFile(path);
    std::string bytes = contents.substr(std::min(contents.size(), protocol::digestSize));
    if (!contents.starts_with(checksumOf(path, bytes)))
      fail("it is damaged, or from another version");
    return bytes;
  } catch (const Error &error) {
    log("ignoring cache entry {}: {}", path.string(), error.what());
    return std::nullopt;
  }
}

} // namespace

Cache Cache::open() { return Cache(defaultCacheFolder()); }

// Made absolute, as the program may change its working folder.
Cache::Cache(const fs::path &folder, uint64_t limit) : folder_(fs::absolute(folder)), limit_(limit) {}

/// An empty file in the program's folder. One that cannot be made only delays the next run's variants.
void Cache::noteUse(const std::string &kernelKey) const {
  if (program_.empty() || !makePrivateFolder(programs()))
    return;
  const fs::path note = programs() / program_ / kernelKey;
  mkdir(note.parent_path().c_str(), S_IRWXU);
  if (const int file = ::open(note.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
      file >= 0)
    close(file);
}

std::vector<std::string> Cache::keysOfProgram() const {
  std::vector<std::string> keys;
  if (isPrivateFolder(programs()))
    for (const CacheFile &note : newestFirst(programs() / program_))
      keys.push_back(note.path.filename());
  return keys;
}

std::optional<std::string> Cache::find(const std::string &kernelKey, const std::string &name) const {
  const fs::path path = entries() / kernelKey / name;
  std::error_code ignored;
  if (!isPrivateFolder(entries()) || !fs::is_regular_file(path, ignored))
    return std::nullopt;
  touch(kernelKey, name);
  noteUse(kernelKey);
  return readEntry(path);
}

std::vector<std::string> Cache::recent(const std::string &kernelKey, std::string_view prefix,
                                       size_t count) const {
  std::vector<std::string> found;
  if (isPrivateFolder(entries()))
    for (const CacheFile &entry : newestFirst(entries() / kernelKey))
      if (found.size() < count && !entry.path.has_extension() &&
          entry.path.filename().string().starts_with(prefix))
        if (auto bytes = readEntry(entry.path))
          found.push_back(std::move(*bytes));
  if (!found.empty())
    noteUse(kernelKey);
  return found;
}

std::vector<std::string> Cache::names(const std::string &kernelKey, std::string_view prefix) const {
  std::vector<std::string> found;
  if (isPrivateFolder(entries()))
    for (const CacheFile &entry : newestFirst(entries() / kernelKey))
      if (!entry.path.has_extension() && entry.path.filename().string().starts_with(prefix))
        found.push_back(entry.path.filename());
  return found;
}

void Cache::storeQuickly(const std::string &kernelKey, const std::string &name,
                         std::string_view contents) const {
  if (!isWritable())
    fail("{} is not a folder that only you can write to", entries().string());
  const fs::path kernelFolder = entries() / kernelKey;
  mkdir(kernelFolder.c_str(), S_IRWXU);
  writeFileAtomically(kernelFolder / name, checksumOf(kernelFolder / name, contents).append(contents),
                      S_IRUSR | S_IWUSR);
}

void Cache::store(const std::string &kernelKey, const std::string &name, std::string_view contents) const {
  storeQuickly(kernelKey, name, contents);
  const fs::path kernelFolder = entries() / kernelKey;
  uint64_t bytes = 0;
  size_t siblings = 0;
  for (const CacheFile &entry : newestFirst(entries())) {
    const bool surplus = entry.path.parent_path() == kernelFolder && ++siblings > limitPerKernel;
    bytes += surplus ? 0 : entry.bytes;
    if (surplus || bytes > limit_)
      evict(entry.path);
  }

  constexpr size_t maxNotes = 4096;
  noteUse(kernelKey);
  if (isPrivateFolder(programs()))
    for (size_t notes = 0; const CacheFile &note : newestFirst(programs()))
      if (++notes > maxNotes)
        evict(note.path);
}

void Cache::clear() const {
  clearFolder(entries());
  clearFolder(programs());
}

void Cache::touch(const std::string &kernelKey, const std::string &name) const {
  utimensat(AT_FDCWD, (entries() / kernelKey / name).c_str(), nullptr, 0);
}

void Cache::remove(const std::string &kernelKey, const std::string &name) const {
  if (isPrivateFolder(entries()))
    evict(entries() / kernelKey / name);
}

} // namespace hone::cache
