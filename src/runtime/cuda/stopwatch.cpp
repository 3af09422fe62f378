#include "runtime/cuda/stopwatch.h"

#include <cmath>

namespace hone::runtime {

void Stopwatch::start(const DriverApi &driver, CUstream stream) {
  if (driver.modelledTime) {
    modelled_ = driver.modelledTime();
    return;
  }
  const RelaxedCapture relaxed(driver);
  for (CUevent *event : {&begin_, &end_})
    if (!*event)
      driver.eventCreate(event, CU_EVENT_DEFAULT);
  failed_ = !begin_ || !end_ || driver.eventRecord(begin_, stream) != CUDA_SUCCESS;
}

void Stopwatch::stop(const DriverApi &driver, CUstream stream, bool launched) {
  if (driver.modelledTime)
    modelled_ = driver.modelledTime() - modelled_;
  else
    failed_ = failed_ || !launched || driver.eventRecord(end_, stream) != CUDA_SUCCESS;
  stopped_ = true;
}

std::optional<double> Stopwatch::read(const DriverApi &driver) const {
  if (!stopped_)
    return std::nullopt;
  // The emulator runs a launch at once, unless its stream is waiting.
  if (driver.modelledTime)
    return modelled_ > 0 ? modelled_ : INFINITY;
  const RelaxedCapture relaxed(driver);
  float milliseconds = 0;
  // NVIDIA's tools take "not ready" for an error, except from a query.
  if (!failed_ && driver.eventQuery(end_) == CUDA_ERROR_NOT_READY)
    return std::nullopt;
  return !failed_ && driver.eventElapsedTime(&milliseconds, begin_, end_) == CUDA_SUCCESS ? milliseconds * 1e6
                                                                                          : INFINITY;
}

} // namespace hone::runtime
