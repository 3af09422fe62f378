#pragma once

#include "runtime/cuda/driver_api.h"

#include <atomic>
#include <optional>

namespace hone::runtime {

/// Times the launches between `start` and `stop` in one stream, without waiting for them. On the emulator it
/// gives their modelled time. From `arm` to `stop` it belongs to the launching thread, and others can only
/// `read` it.
class Stopwatch {
public:
  /// Whether there is a clock. The emulator has one only while it counts for a report.
  static bool works(const DriverApi &driver) { return !driver.modelledTime || driver.modelledTime() >= 0; }

  void arm() { stopped_ = false; }
  void start(const DriverApi &driver, CUstream stream);
  void stop(const DriverApi &driver, CUstream stream, bool launched);
  /// In nanoseconds; infinite if the measurement has failed, and nothing while the launches are not done.
  std::optional<double> read(const DriverApi &driver) const;

private:
  /// They go with the context.
  CUevent begin_ = nullptr;
  CUevent end_ = nullptr;
  std::atomic<bool> stopped_ = false;
  bool failed_ = false;
  double modelled_ = 0;
};

} // namespace hone::runtime
