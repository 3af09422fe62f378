#include "emulator/machine/worker_pool.h"

#include "support/environment.h"
#include "support/threads.h"

#include <algorithm>
#include <condition_variable>
#include <sched.h>
#include <unistd.h>

namespace hone::emulator {
namespace {

unsigned wantedThreads() {
  if (const auto setting = environmentValue("HONE_EMULATOR_THREADS"))
    return std::clamp(std::strtol(setting->c_str(), nullptr, 10), 1L, long{CPU_SETSIZE});
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

class WorkerPool {
public:
  WorkerPool() {
    try {
      for (const unsigned wanted = wantedThreads(); helpers_ + 1 < wanted; ++helpers_)
        startWithoutSignals([this] { serve(); }).detach();
    } catch (const std::system_error &) { // NOLINT(bugprone-empty-catch): fewer threads will do
    }
  }

  bool belongsToThisProcess() const { return process_ == getpid(); }

  void run(uint64_t helpers, const std::function<void()> &job) {
    std::unique_lock lock(mutex_);
    job_ = &job;
    vacancies_ = std::min<uint64_t>(helpers, helpers_);
    lock.unlock();
    offered_.notify_all();
    job();
    lock.lock();
    vacancies_ = 0;
    done_.wait(lock, [this] { return busy_ == 0; });
  }

private:
  [[noreturn]] void serve() {
    std::unique_lock lock(mutex_);
    for (;;) {
      offered_.wait(lock, [this] { return vacancies_ > 0; });
      --vacancies_;
      ++busy_;
      lock.unlock();
      (*job_)();
      lock.lock();
      if (--busy_ == 0)
        done_.notify_one();
    }
  }

  const pid_t process_ = getpid();
  unsigned helpers_ = 0;
  std::mutex mutex_;
  std::condition_variable offered_, done_;
  const std::function<void()> *job_ = nullptr;
  unsigned vacancies_ = 0;
  unsigned busy_ = 0;
};

} // namespace

void runOnWorkers(uint64_t helpers, const std::function<void()> &job) {
  if (helpers == 0)
    return job();
  // Never destroyed: kernels may run from exit handlers, and a forked child has none of its threads to join.
  static WorkerPool *pool = nullptr;
  if (!pool || !pool->belongsToThisProcess())
    pool = new WorkerPool;
  pool->run(helpers, job);
}

} // namespace hone::emulator
