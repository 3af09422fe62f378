#pragma once

// What the program's threads are doing, for telling a deadlock from a wait.

namespace hone::emulator {

/// For its lifetime, this thread does nothing but wait for the device. Needs the lock.
class BlockedThread {
public:
  BlockedThread();
  BlockedThread(const BlockedThread &) = delete;
  BlockedThread &operator=(const BlockedThread &) = delete;
  ~BlockedThread();
};

/// False only if every thread waits for the device or sleeps until another wakes it, and no timer is set.
/// Needs the lock.
bool anotherThreadCouldAct();

} // namespace hone::emulator
