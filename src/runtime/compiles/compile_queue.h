#pragma once

#include "cache/cache.h"
#include "runtime/compiles/cache_keys.h"
#include "runtime/compiles/workers.h"

namespace hone::runtime {

struct CompilerSettings {
  std::filesystem::path jit;
  cache::Cache cache;
  std::chrono::milliseconds timeLimit = std::chrono::seconds(30);
};

/// Runs hone-jit, and caches what it makes.
class CompileQueue {
public:
  struct Job {
    protocol::CompileRequest request;
    /// Without one, the result stays off the disk.
    std::optional<std::string> cacheKey;
    /// If an earlier run has wished for it, the launches that did. A refusal is then cached too, as each
    /// later run would wait for it again.
    uint64_t wishedLaunches = 0;
  };

  CompileQueue(CompilerSettings settings, size_t threads)
      : settings_(std::move(settings)), workers_(threads) {}

  const cache::Cache &cache() const { return settings_.cache; }
  Workers &workers() { return workers_; }
  std::string programKey(const std::string &identity) const;
  std::string kernelKey(const protocol::KernelSummary &kernel, unsigned deviceArch,
                        std::string_view recipe) const;

  // These two are to be called before any job.

  /// The cache then notes what this program uses.
  void setProgram(const std::string &identity) { settings_.cache.setProgram(programKey(identity)); }
  /// A compile then takes as long on a busy emulator's clock as it has taken in fact.
  void setHostClock(double (*nanoseconds)()) { hostTime_ = nanoseconds; }

  /// A kernel's first variants go before any tuned forms that are waiting.
  std::shared_ptr<CompileResult> submit(Job job);
  /// For a task of `workers`. Nothing if the compile has failed, which the log then explains.
  std::optional<protocol::Variant> compile(const Job &job);

private:
  void store(const Job &job, protocol::Variant variant) const;
  void storeRefusal(const Job &job, const std::string &reason) const;
  protocol::CompileAnswer runJit(const protocol::CompileRequest &request);
  [[noreturn]] void reportFailure(const protocol::CompileRequest &request,
                                  const Workers::Output &output) const;

  CompilerSettings settings_;
  double (*hostTime_)() = nullptr;
  std::atomic<bool> hasHung_ = false, hasWarned_ = false;
  /// The last member, as its tasks use the others.
  Workers workers_;
};

} // namespace hone::runtime
