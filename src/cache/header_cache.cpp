// An entry is its key, the digest of its bytes, and the bytes.

#include "cache/header_cache.h"

#include "protocol/messages.h"
#include "support/error.h"
#include "support/files.h"
#include "support/log.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <thread>
#include <unistd.h>

namespace hone::cache {
namespace fs = std::filesystem;
namespace {

using namespace std::chrono_literals;

constexpr std::string_view lockName = "turns.lock";

class Descriptor {
public:
  Descriptor(const fs::path &path, int flags)
      : number_(::open(path.c_str(), flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, S_IRUSR | S_IWUSR)) {}
  ~Descriptor() { close(number_); }
  Descriptor(const Descriptor &) = delete;
  Descriptor &operator=(const Descriptor &) = delete;

  operator int() const { return number_; }

private:
  int number_;
};

} // namespace

HeaderCache::HeaderCache(const fs::path &folder, uint64_t limit)
    : entries_(fs::absolute(folder) / "headers"), limit_(limit) {}

std::optional<HeaderCache::Contents> HeaderCache::find(const std::string &key) const {
  if (!isPrivateFolder(entries_))
    return std::nullopt;
  const Descriptor file(entries_ / key, O_RDONLY);
  struct stat status{};
  if (fstat(file, &status) != 0 || status.st_uid != geteuid())
    return std::nullopt;
  const size_t size = status.st_size;
  void *start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file, 0);
  if (start == MAP_FAILED)
    return std::nullopt;
  const std::shared_ptr<void> mapping(start, [size](void *address) { munmap(address, size); });
  const std::string_view whole(static_cast<const char *>(start), size);
  const std::string_view bytes = whole.substr(std::min(size, 2 * protocol::digestSize));
  if (!whole.starts_with(key + protocol::digestOf(bytes))) {
    log("ignoring the damaged cache entry {}", (entries_ / key).string());
    return std::nullopt;
  }
  futimens(file, nullptr);
  return Contents{mapping, bytes};
}

void HeaderCache::store(const std::string &key, std::string_view bytes) const {
  if (!makePrivateFolder(entries_))
    fail("{} is not a folder that only you can write to", entries_.string());
  writeFileAtomically(entries_ / key, (key + protocol::digestOf(bytes)).append(bytes), S_IRUSR | S_IWUSR);
  uint64_t total = 0;
  for (const CacheFile &file : newestFirst(entries_)) {
    total += file.bytes;
    if (total > limit_ && file.path.filename() != lockName)
      unlink(file.path.c_str());
  }
}

bool HeaderCache::hasRoom() const {
  // The build itself needs what is left of a disk that is nearly full.
  constexpr uint64_t reserve = uint64_t{256} << 20;
  std::error_code error;
  return makePrivateFolder(entries_) && access(entries_.c_str(), W_OK) == 0 &&
         fs::space(entries_, error).available > reserve && !error;
}

void HeaderCache::takeTurn(const std::string &key, const std::function<void()> &work) const {
  // Each key has a byte of one file. The lock ends with the descriptor, so also with a killed process.
  const Descriptor file(entries_ / lockName, O_WRONLY | O_CREAT);
  const flock range{.l_type = F_WRLCK,
                    .l_whence = SEEK_SET,
                    .l_start = static_cast<off_t>(std::hash<std::string>()(key) % INT32_MAX),
                    .l_len = 1};
  const auto deadline = std::chrono::steady_clock::now() + 20s;
  while (fcntl(file, F_OFD_SETLK, &range) != 0 && (errno == EAGAIN || errno == EACCES) &&
         std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(10ms);
  work();
}

} // namespace hone::cache
