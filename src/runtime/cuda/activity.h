#pragma once

#include <atomic>
#include <cuda.h>
#include <optional>
#include <thread>
#include <utility>

namespace hone::runtime {

/// What a context's launches have been like.
class Activity {
public:
  void noteThread() {
    severalThreads_ |= isNewThread();
    thread_ = std::this_thread::get_id();
  }
  /// Returns whether the last launch went to another, or there was none.
  bool noteStream(CUstream stream) {
    severalStreams_ |= stream_.value_or(stream) != stream;
    return std::exchange(stream_, stream) != stream;
  }
  /// For a kernel that may wait for what the program does later.
  void noteWaiter() { hasWaiter_ = true; }
  void noteDeviceWait() { ++deviceWaits_; }

  /// Whether no other thread than the caller has launched.
  bool isOnlyThread() const { return !severalThreads_ && !isNewThread(); }
  bool hasSeveralThreads() const { return severalThreads_; }
  bool hasSeveralStreams() const { return severalStreams_ || severalThreads_; }
  bool hasWaiter() const { return hasWaiter_; }
  /// All launches before the last of these have ended well. It needs no lock.
  uint64_t deviceWaits() const { return deviceWaits_.load(std::memory_order_relaxed); }

private:
  bool isNewThread() const { return thread_ && thread_ != std::this_thread::get_id(); }

  std::optional<std::thread::id> thread_;
  std::optional<CUstream> stream_;
  bool severalThreads_ = false;
  bool severalStreams_ = false;
  bool hasWaiter_ = false;
  std::atomic<uint64_t> deviceWaits_ = 0;
};

} // namespace hone::runtime
