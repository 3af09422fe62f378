#pragma once

#include <cuda.h>
#include <optional>
#include <thread>

namespace hone::runtime {

/// Whether a context's launches have come from several threads, or gone to several streams.
class Activity {
public:
  void noteThread() {
    severalThreads_ |= isNewThread();
    thread_ = std::this_thread::get_id();
  }
  void noteStream(CUstream stream) {
    severalStreams_ |= stream_.value_or(stream) != stream;
    stream_ = stream;
  }

  /// Whether no other thread than the caller has launched.
  bool isOnlyThread() const { return !severalThreads_ && !isNewThread(); }
  bool hasSeveralThreads() const { return severalThreads_; }
  bool hasSeveralStreams() const { return severalStreams_ || severalThreads_; }

private:
  bool isNewThread() const { return thread_ && thread_ != std::this_thread::get_id(); }

  std::optional<std::thread::id> thread_;
  std::optional<CUstream> stream_;
  bool severalThreads_ = false;
  bool severalStreams_ = false;
};

} // namespace hone::runtime
