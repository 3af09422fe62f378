#include "runtime/cuda/clock.h"

#include <atomic>
#include <cmath>

namespace hone::runtime {
namespace {

class EventStopwatch final : public Stopwatch {
public:
  explicit EventStopwatch(const DriverApi &driver) : driver_(driver) {}

  void arm() override { stopped_ = false; }

  void start(CUstream stream) override {
    const RelaxedCapture relaxed(driver_);
    for (CUevent *event : {&begin_, &end_})
      if (!*event)
        driver_.eventCreate(event, CU_EVENT_DEFAULT);
    failed_ = !begin_ || !end_ || driver_.eventRecord(begin_, stream) != CUDA_SUCCESS;
  }

  void stop(CUstream stream, bool launched) override {
    failed_ = failed_ || !launched || driver_.eventRecord(end_, stream) != CUDA_SUCCESS;
    stopped_ = true;
  }

  std::optional<double> read() const override {
    if (!stopped_)
      return std::nullopt;
    const RelaxedCapture relaxed(driver_);
    // NVIDIA's tools take "not ready" for an error, except from a query.
    if (!failed_ && driver_.eventQuery(end_) == CUDA_ERROR_NOT_READY)
      return std::nullopt;
    float milliseconds = 0;
    return !failed_ && driver_.eventElapsedTime(&milliseconds, begin_, end_) == CUDA_SUCCESS
               ? milliseconds * 1e6
               : INFINITY;
  }

private:
  const DriverApi &driver_;
  /// The events go with the context.
  CUevent begin_ = nullptr;
  CUevent end_ = nullptr;
  std::atomic<bool> stopped_ = false;
  bool failed_ = false;
};

class ModelledStopwatch final : public Stopwatch {
public:
  explicit ModelledStopwatch(double (*now)()) : now_(now) {}

  void arm() override { stopped_ = false; }
  void start(CUstream) override { nanoseconds_ = now_(); }

  void stop(CUstream, bool) override {
    nanoseconds_ = now_() - nanoseconds_;
    stopped_ = true;
  }

  /// The emulator runs a launch at once, unless its stream is waiting.
  std::optional<double> read() const override {
    return !stopped_ ? std::nullopt : std::optional(nanoseconds_ > 0 ? nanoseconds_ : INFINITY);
  }

private:
  double (*now_)();
  std::atomic<bool> stopped_ = false;
  double nanoseconds_ = 0;
};

class EventClock final : public Clock {
public:
  explicit EventClock(const DriverApi &driver) : driver_(driver) {}

  const char *name() const override { return driver_.isEmulator() ? "modelled time" : "GPU time"; }
  /// Events count in steps of 0.5 us, and on an idle GPU also see the host's launch.
  double resolution() const override { return 2000; }
  std::unique_ptr<Stopwatch> makeStopwatch() const override {
    return std::make_unique<EventStopwatch>(driver_);
  }

private:
  const DriverApi &driver_;
};

class ModelledClock final : public Clock {
public:
  explicit ModelledClock(double (*now)()) : now_(now) {}

  const char *name() const override { return "modelled time"; }
  bool runs() const override { return now_() >= 0; }
  double resolution() const override { return 0; }
  std::unique_ptr<Stopwatch> makeStopwatch() const override {
    return std::make_unique<ModelledStopwatch>(now_);
  }

private:
  double (*now_)();
};

} // namespace

std::unique_ptr<Clock> Clock::of(const DriverApi &driver) {
  if (driver.isEmulator() && !driver.hostTime)
    return std::make_unique<ModelledClock>(driver.modelledTime);
  return ofEvents(driver);
}

std::unique_ptr<Clock> Clock::ofEvents(const DriverApi &driver) {
  return std::make_unique<EventClock>(driver);
}

} // namespace hone::runtime
