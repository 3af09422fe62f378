#pragma once

#include "cache/cache.h"

#include <map>
#include <mutex>

namespace hone::cache {

/// Keeps a variant that has ended one run from ending the next. A kernel has a mark in the cache while a form
/// of it runs for the first time, and a mark that has outlived its process retires the kernel. Thread-safe. A
/// cache that cannot be written remembers nothing.
class Probation {
public:
  explicit Probation(const Cache &cache);
  ~Probation();
  Probation(const Probation &) = delete;

  /// The mark stays until each `begin` has had its `end`.
  void begin(const std::string &kernelKey);
  void end(const std::string &kernelKey);
  void endAll(const std::string &kernelKey);
  /// Whether a process that is gone has left a mark, which is then removed.
  bool takeOrphanedMark(const std::string &kernelKey);

  void retire(const std::string &kernelKey, std::string_view reason) const;
  std::optional<std::string> whyRetired(const std::string &kernelKey) const;

  /// For a kernel beside which others seem to write into its buffers.
  void noteOtherWriters(const std::string &kernelKey) const;
  bool hasOtherWriters(const std::string &kernelKey) const;

private:
  int lockFile();
  std::string ownMark() const;

  const Cache &cache_;
  const std::string markPrefix_;
  /// The byte of the lock file that this process holds for as long as it lives.
  const uint32_t number_;
  int lockFile_ = -1;
  std::mutex mutex_;
  std::map<std::string, unsigned> begun_;
};

} // namespace hone::cache
