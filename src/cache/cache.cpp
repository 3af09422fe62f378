#include "cache/cache.h"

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

std::string fileName(const protocol::Variant &variant) {
  return protocol::digestOf(protocol::encode(variant.facts) + protocol::encode(variant.tables));
}

/// The key is stored too, so that a file moved to another kernel's folder is not taken for its code.
std::optional<protocol::Variant> readEntry(const fs::path &path, const std::string &kernelKey) {
  try {
    const std::string contents = readFile(path);
    if (!contents.starts_with(kernelKey))
      fail("it belongs to another kernel");
    auto variant = protocol::decode<protocol::Variant>(std::string_view(contents).substr(kernelKey.size()));
    if (fileName(variant) != path.filename())
      fail("it holds other facts");
    return variant;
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

std::optional<protocol::Variant> Cache::find(const std::string &kernelKey, const protocol::Facts &facts,
                                             const protocol::TableBytes &tables) const {
  const fs::path path = entries() / kernelKey / fileName({.facts = facts, .tables = tables});
  std::error_code ignored;
  if (!isPrivateFolder(entries()) || !fs::is_regular_file(path, ignored))
    return std::nullopt;
  utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
  noteUse(kernelKey);
  return readEntry(path, kernelKey);
}

std::vector<protocol::Variant> Cache::recent(const std::string &kernelKey, size_t count) const {
  std::vector<protocol::Variant> variants;
  if (isPrivateFolder(entries()))
    for (const CacheFile &entry : newestFirst(entries() / kernelKey))
      if (variants.size() < count && !entry.path.has_extension())
        if (auto variant = readEntry(entry.path, kernelKey))
          variants.push_back(std::move(*variant));
  if (!variants.empty())
    noteUse(kernelKey);
  return variants;
}

std::vector<protocol::Variant> Cache::list() const {
  std::vector<protocol::Variant> variants;
  if (isPrivateFolder(entries()))
    for (const CacheFile &entry : newestFirst(entries()))
      if (auto variant = readEntry(entry.path, entry.path.parent_path().filename())) {
        std::string().swap(variant->fatbin);
        for (protocol::Form &form : variant->forms)
          form.parts.clear();
        variants.push_back(std::move(*variant));
      }
  return variants;
}

void Cache::store(const std::string &kernelKey, const protocol::Variant &variant) const {
  if (!makePrivateFolder(entries()))
    fail("{} is not a folder that only you can write to", entries().string());
  const fs::path kernelFolder = entries() / kernelKey;
  mkdir(kernelFolder.c_str(), S_IRWXU);
  writeFileAtomically(kernelFolder / fileName(variant), kernelKey + protocol::encode(variant),
                      S_IRUSR | S_IWUSR);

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

void Cache::touch(const std::string &kernelKey, const protocol::Variant &variant) const {
  utimensat(AT_FDCWD, (entries() / kernelKey / fileName(variant)).c_str(), nullptr, 0);
}

void Cache::remove(const std::string &kernelKey, const protocol::Variant &variant) const {
  if (isPrivateFolder(entries()))
    evict(entries() / kernelKey / fileName(variant));
}

} // namespace hone::cache
