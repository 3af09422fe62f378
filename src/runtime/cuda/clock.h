#pragma once

#include "runtime/cuda/driver_api.h"

#include <memory>
#include <optional>

namespace hone::runtime {

/// Times the launches between `start` and `stop` in one stream, without waiting for them. From `arm` to
/// `stop` it belongs to the launching thread, and others can only `read` it.
class Stopwatch {
public:
  virtual ~Stopwatch() = default;

  virtual void arm() = 0;
  virtual void start(CUstream stream) = 0;
  virtual void stop(CUstream stream, bool launched) = 0;
  /// In nanoseconds; infinite if the measurement has failed, and nothing while the launches are not done.
  virtual std::optional<double> read() const = 0;
};

/// What contests are timed by.
class Clock {
public:
  /// Events on a GPU and on a busy emulator, and else the emulator's sum of modelled times.
  static std::unique_ptr<Clock> of(const DriverApi &driver);
  static std::unique_ptr<Clock> ofEvents(const DriverApi &driver);
  virtual ~Clock() = default;

  virtual const char *name() const = 0;
  /// Whether it can time anything now. The emulator's runs only while it counts for a report.
  virtual bool runs() const { return true; }
  /// The least gain, in nanoseconds, that it can tell from noise. With 0, one sample is enough.
  virtual double resolution() const = 0;
  virtual std::unique_ptr<Stopwatch> makeStopwatch() const = 0;
};

} // namespace hone::runtime
