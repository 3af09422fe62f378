#include "emulator/api/core/api_lock.h"

#include <pthread.h>
#include <thread>
#include <utility>

namespace hone::emulator {
namespace {

constinit thread_local unsigned depth = 0;

} // namespace

void ApiMutex::lock() {
  if (depth++ != 0 || mutex_.try_lock())
    return;
  ++waiters_;
  mutex_.lock();
  --waiters_;
  ++handovers_;
}

void ApiMutex::unlock() {
  if (--depth == 0)
    mutex_.unlock();
}

ApiMutex::Released::Released() : depth_(std::exchange(depth, 1)) { apiMutex().unlock(); }

ApiMutex::Released::~Released() {
  apiMutex().lock();
  depth = depth_;
}

void ApiMutex::giveWay() {
  if (!isWanted())
    return;
  const unsigned before = handovers_;
  const Released released;
  while (handovers_ == before)
    std::this_thread::yield();
}

ApiMutex &apiMutex() {
  static constinit ApiMutex mutex;
  // A child starts with consistent state.
  [[maybe_unused]] static const int forkHandlers =
      pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); },
                     [] {
                       mutex.forgetWaiters();
                       mutex.unlock();
                     });
  return mutex;
}

} // namespace hone::emulator
