#pragma once

#include "cache/cache.h"
#include "runtime/life/backend.h"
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

/// Runs hone-jit for one job at a time, from a thread that starts with the first, and caches what it makes.
class CompileQueue {
public:
  CompileQueue(std::filesystem::path jit, cache::Cache cache, std::chrono::milliseconds timeLimit);
  ~CompileQueue() { stop(); }

  const cache::Cache &cache() const { return cache_; }
  /// To be called before any job. The cache then notes what this program uses.
  void setProgram(const std::string &identity);
  /// Digests all that a variant's code depends on, its facts aside.
  std::string kernelKey(const protocol::KernelSummary &kernel, unsigned deviceArch,
                        std::string_view recipe) const;

  /// A kernel's first variants go before any tuned forms that are waiting. Without a key, the result stays
  /// off the disk.
  std::shared_ptr<CompileResult> submit(protocol::CompileRequest request,
                                        std::optional<std::string> cacheKey);
  /// Kills a compile under way. Its job, and all later ones, fail.
  void stop();

private:
  struct Job {
    protocol::CompileRequest request;
    std::optional<std::string> cacheKey;
    std::shared_ptr<CompileResult> result;

    bool tunes() const { return request.round == protocol::Round::Tuning; }
  };

  void work();
  void finish(const Job &job);
  void store(const Job &job, const protocol::Variant &variant) const;
  protocol::CompileAnswer runJit(const protocol::CompileRequest &request);
  [[noreturn]] void reportFailure(const protocol::CompileRequest &request, int status,
                                  const std::string &said) const;

  std::filesystem::path jit_;
  cache::Cache cache_;
  std::chrono::milliseconds timeLimit_;
  /// Copied at the start, as the program may change it while our thread would be reading.
  Environment environment_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Job> jobs_;
  std::atomic<bool> stopped_ = false;
  bool hasWarned_ = false;
  std::thread worker_;
};

} // namespace hone::runtime
