#pragma once

#include "cache/cache.h"
#include "protocol/messages.h"
#include "support/process.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

namespace hone::runtime {

struct CompileJob {
  protocol::VariantRequest request;
  /// Empty if the result is to stay off the disk.
  std::string kernelKey;
  /// May be read once `done` is set. Empty if the compile failed.
  std::optional<protocol::Variant> result;
  std::atomic<bool> done = false;
};

/// Runs hone-jit for one job at a time, from a thread that starts with the first, and caches what it makes.
class CompileQueue {
public:
  CompileQueue(std::filesystem::path jit, cache::Cache cache, std::chrono::milliseconds timeLimit);
  ~CompileQueue() { stop(); }

  const cache::Cache &cache() const { return cache_; }
  /// To be called before any job. The cache then notes what this program uses.
  void setProgram(const std::string &identity);
  /// Digests all that a variant's code depends on, its facts aside.
  std::string kernelKey(const protocol::KernelSummary &kernel, unsigned deviceArch) const;

  /// A kernel's first variants go before any tuned forms that are waiting.
  void submit(const std::shared_ptr<CompileJob> &job);
  /// Kills a compile under way. Its job, and all later ones, fail.
  void stop();

private:
  void work();
  void finish(CompileJob &job);
  protocol::Variant runJit(const protocol::VariantRequest &request);
  [[noreturn]] void reportFailure(const protocol::VariantRequest &request, int status,
                                  const std::string &said) const;

  std::filesystem::path jit_;
  cache::Cache cache_;
  std::chrono::milliseconds timeLimit_;
  /// Copied at the start, as the program may change it while our thread would be reading.
  Environment environment_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::shared_ptr<CompileJob>> jobs_;
  std::atomic<bool> stopped_ = false;
  std::thread worker_;
};

} // namespace hone::runtime
