#pragma once

// A busy device. Work still runs inside the call that submits it, but the program sees it end only when a GPU
// would have got that far. Times are in nanoseconds on the host's clock, which stands still inside the
// emulator's calls and jumps ahead where the host would have waited. Without HONE_EMULATOR_BUSY all are 0.

#include <deque>

namespace hone::emulator {

/// Set once, before any work.
extern constinit bool keepsTimeline;

/// Needs no lock.
double hostTime();
void waitUntil(double time);
/// For a query, which costs the host a little.
bool hasPassed(double time);

/// Stops the host's clock for its lifetime.
class ClockStop {
public:
  ClockStop() {
    if (isCounted_)
      count(1);
  }
  ~ClockStop() {
    if (isCounted_)
      count(-1);
  }
  ClockStop(const ClockStop &) = delete;

private:
  static void count(int change);

  const bool isCounted_ = keepsTimeline;
};

/// A context's work, which takes the device one operation at a time.
class DeviceQueue {
public:
  /// Returns when the operation ends.
  double add(double nanoseconds);
  /// Costs the host the time of a call, and holds it while the queue is full.
  void noteSubmission();
  double end() const { return end_; }

private:
  double end_ = 0;
  /// For the latest submissions, when all before them had ended.
  std::deque<double> submissions_;
};

} // namespace hone::emulator
