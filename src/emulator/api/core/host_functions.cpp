#include "emulator/api/core/host_functions.h"

#include "emulator/api/core/call.h"
#include "support/threads.h"

#include <condition_variable>
#include <deque>
#include <future>
#include <unistd.h>

namespace hone::emulator {
namespace {

using namespace std::chrono_literals;

/// How long a call stays for a host function, in steps of a millisecond.
constexpr int longestStay = 200;

class HostFunctionThread {
public:
  static HostFunctionThread &instance() {
    // Never destroyed, and a forked child needs its own.
    static HostFunctionThread *thread = nullptr;
    if (!thread || thread->process_ != getpid())
      thread = new HostFunctionThread;
    return *thread;
  }

  std::shared_future<void> post(std::function<void()> function) {
    const std::lock_guard lock(mutex_);
    posted_.notify_one();
    return queue_.emplace_back(std::move(function)).get_future();
  }

private:
  HostFunctionThread() {
    startWithoutSignals([this] { serve(); }).detach();
  }

  [[noreturn]] void serve() {
    thisThread.runsHostFunctions = true;
    for (;;) {
      std::unique_lock lock(mutex_);
      posted_.wait(lock, [this] { return !queue_.empty(); });
      std::packaged_task<void()> function = std::move(queue_.front());
      queue_.pop_front();
      lock.unlock();
      function();
    }
  }

  const pid_t process_ = getpid();
  std::mutex mutex_;
  std::condition_variable posted_;
  std::deque<std::packaged_task<void()>> queue_;
};

/// False if the function seems to wait for someone, or someone for the lock.
bool stayFor(const std::shared_future<void> &call, int milliseconds) {
  for (int step = 0; step < milliseconds && !apiMutex().isWanted(); ++step)
    if (call.wait_for(1ms) == std::future_status::ready)
      return true;
  return call.wait_for(0ms) == std::future_status::ready;
}

} // namespace

Task hostFunctionTask(std::function<void(cudaError_t)> function) {
  return [function = std::move(function), call = std::shared_future<void>()](Operation &operation) mutable {
    const bool starts = !call.valid();
    if (starts) {
      operation.context->flushPrinted();
      // Once it has begun, the stream is not idle before its end.
      operation.runsAfterFailure = true;
      call = HostFunctionThread::instance().post(
          [function, status = operation.context->failure] { function(status); });
    }
    return stayFor(call, starts ? longestStay : 0) ? Progress::Finished : Progress::Polling;
  };
}

void callHostFunction(std::function<void()> function) {
  stayFor(HostFunctionThread::instance().post(std::move(function)), longestStay);
}

} // namespace hone::emulator
