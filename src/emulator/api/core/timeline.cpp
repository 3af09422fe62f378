#include "emulator/api/core/timeline.h"

#include <algorithm>
#include <chrono>
#include <mutex>

namespace hone::emulator {
namespace {

using Clock = std::chrono::steady_clock;

constexpr double submissionNanoseconds = 2000, queryNanoseconds = 500;
/// NVIDIA's driver takes about this many launches before it blocks.
constexpr size_t queueDepth = 1024;

constinit std::mutex mutex;
/// The clock has shown `shown` at `since`, and runs unless there are stops.
double shown = 0;
Clock::time_point since = Clock::now();
int stops = 0;

double &updated() {
  const Clock::time_point now = Clock::now();
  if (stops == 0)
    shown += std::chrono::duration<double, std::nano>(now - since).count();
  since = now;
  return shown;
}

} // namespace

constinit bool keepsTimeline = false;

double hostTime() {
  if (!keepsTimeline)
    return 0;
  const std::lock_guard lock(mutex);
  return updated();
}

void waitUntil(double time) {
  if (!keepsTimeline)
    return;
  const std::lock_guard lock(mutex);
  shown = std::max(updated(), time);
}

bool hasPassed(double time) {
  waitUntil(hostTime() + queryNanoseconds);
  return time <= hostTime();
}

void ClockStop::count(int change) {
  const std::lock_guard lock(mutex);
  updated();
  stops += change;
}

double DeviceQueue::add(double nanoseconds) {
  return end_ = keepsTimeline ? std::max(end_, hostTime()) + nanoseconds : 0;
}

void DeviceQueue::noteSubmission() {
  if (!keepsTimeline)
    return;
  waitUntil(hostTime() + submissionNanoseconds);
  submissions_.push_back(end_);
  if (submissions_.size() > queueDepth) {
    waitUntil(submissions_.front());
    submissions_.pop_front();
  }
}

} // namespace hone::emulator
