#pragma once

// What the program's threads are doing, for telling a deadlock from a wait.

namespace hone::emulator {

/// For its lifetime, this thread does nothing but wait for the device. Needs the lock.
class ThreadAtRest {
public:
  ThreadAtRest();
  ThreadAtRest(const ThreadAtRest &) = delete;
  ThreadAtRest &operator=(const ThreadAtRest &) = delete;
  ~ThreadAtRest();
};

/// False only if every thread is at rest or sleeps until another wakes it, and no timer is set. Needs the
/// lock.
bool anotherThreadCouldAct();

} // namespace hone::emulator
