#include "cache/probation.h"

#include "support/error.h"
#include "support/log.h"

#include <fcntl.h>
#include <fstream>
#include <random>
#include <unistd.h>
#include <utility>

namespace hone::cache {
namespace {

constexpr const char *retiredName = "retired", *otherWritersName = "other-writers";

/// Machines that share a cache may not see each other's locks.
std::string markPrefix() {
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  return fmt::format("probation-{}-", boot);
}

flock byteAt(off_t number) {
  return {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = number, .l_len = 1};
}

void storeIfPossible(const Cache &cache, const std::string &kernelKey, const std::string &name,
                     std::string_view contents) {
  try {
    cache.storeQuickly(kernelKey, name, contents);
  } catch (const Error &error) {
    log("not cached: {}", error.what());
  }
}

} // namespace

Probation::Probation(const Cache &cache)
    : cache_(cache), markPrefix_(markPrefix()), number_(std::random_device()()) {}

Probation::~Probation() {
  if (lockFile_ >= 0)
    close(lockFile_);
}

int Probation::lockFile() {
  if (lockFile_ < 0) {
    lockFile_ = open((cache_.folder() / "probation.lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW,
                     S_IRUSR | S_IWUSR);
    if (const flock own = byteAt(number_); lockFile_ >= 0 && fcntl(lockFile_, F_OFD_SETLK, &own) != 0)
      close(std::exchange(lockFile_, -1));
  }
  return lockFile_;
}

std::string Probation::ownMark() const { return fmt::format("{}{}", markPrefix_, number_); }

void Probation::begin(const std::string &kernelKey) {
  const std::lock_guard lock(mutex_);
  if (begun_[kernelKey]++ == 0 && lockFile() >= 0)
    storeIfPossible(cache_, kernelKey, ownMark(), "");
}

void Probation::end(const std::string &kernelKey) {
  const std::lock_guard lock(mutex_);
  if (const auto found = begun_.find(kernelKey); found != begun_.end() && --found->second == 0) {
    begun_.erase(found);
    cache_.remove(kernelKey, ownMark());
  }
}

void Probation::endAll(const std::string &kernelKey) {
  const std::lock_guard lock(mutex_);
  if (begun_.erase(kernelKey))
    cache_.remove(kernelKey, ownMark());
}

bool Probation::takeOrphanedMark(const std::string &kernelKey) {
  const std::lock_guard lock(mutex_);
  bool found = false;
  for (const std::string &mark : cache_.names(kernelKey, markPrefix_))
    // Its process may have removed it, and ended, since it was listed.
    if (flock owner = byteAt(std::strtoll(mark.c_str() + markPrefix_.size(), nullptr, 10));
        mark != ownMark() && fcntl(lockFile(), F_OFD_GETLK, &owner) == 0 && owner.l_type == F_UNLCK &&
        !cache_.names(kernelKey, mark).empty()) {
      cache_.remove(kernelKey, mark);
      found = true;
    }
  return found;
}

void Probation::retire(const std::string &kernelKey, std::string_view reason) const {
  storeIfPossible(cache_, kernelKey, retiredName, reason);
}

std::optional<std::string> Probation::whyRetired(const std::string &kernelKey) const {
  return cache_.find(kernelKey, retiredName);
}

void Probation::noteOtherWriters(const std::string &kernelKey) const {
  storeIfPossible(cache_, kernelKey, otherWritersName, "");
}

bool Probation::hasOtherWriters(const std::string &kernelKey) const {
  return cache_.find(kernelKey, otherWritersName).has_value();
}

} // namespace hone::cache
