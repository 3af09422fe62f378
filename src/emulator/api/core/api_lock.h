#pragma once

#include <atomic>
#include <mutex>

namespace hone::emulator {

/// Guards all of the emulator's state. Kernels too run under it, in turns that end when another thread wants
/// it. It is recursive, as calls are built from other calls.
class ApiMutex {
public:
  void lock();
  void unlock();
  bool isWanted() const { return waiters_.load(std::memory_order_relaxed) != 0; }

  /// Lets go for its lifetime, however often this thread has locked. Anything may change meanwhile.
  class Released {
  public:
    Released();
    Released(const Released &) = delete;
    Released &operator=(const Released &) = delete;
    ~Released();

  private:
    unsigned depth_;
  };

  /// If other threads wait for the lock, one of them gets it first.
  void giveWay();

  /// In a forked child, which has none of the threads that waited.
  void forgetWaiters() { waiters_ = 0; }

private:
  std::mutex mutex_;
  std::atomic<unsigned> waiters_ = 0;
  std::atomic<unsigned> handovers_ = 0;
};

ApiMutex &apiMutex();

} // namespace hone::emulator
