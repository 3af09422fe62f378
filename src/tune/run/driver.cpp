#include "tune/run/driver.h"

#include "tune/run/outcome.h"

namespace hone::tune {

Driver::Driver(measure::Device device)
    : DriverCalls(device == measure::Device::Gpu ? startForGpu() : startForEmulator()) {
  // With an older one, each configuration would be blamed for not loading.
  if (int offered = 0; driverGetVersion(&offered) != CUDA_SUCCESS || offered / 1000 < CUDA_VERSION / 1000)
    fail("the driver is for CUDA {}; it must be one for CUDA {}", offered / 1000, CUDA_VERSION / 1000);
}

void Driver::check(const char *name, CUresult result) const {
  if (result == CUDA_SUCCESS)
    return;
  const char *text = "an unknown error";
  getErrorString(result, &text);
  throw Rejection(result == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES ? Validity::Unfit
                  : result == CUDA_ERROR_LAUNCH_TIMEOUT        ? Validity::Timeout
                                                               : Validity::RuntimeError,
                  fmt::format("{}: {}", name, text ? text : "an unknown error"));
}

} // namespace hone::tune
