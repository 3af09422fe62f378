#pragma once

#include "gpu/driver_calls.h"
#include "measure/device.h"

namespace hone::tune {

/// NVIDIA's libcuda, or the emulator's. For workers: a process that has loaded it must not fork.
class Driver : public gpu::DriverCalls {
public:
  explicit Driver(measure::Device device);

  /// Throws a Rejection if the call fails.
  template <class Pointer> void call(gpu::DriverCall<Pointer> function, auto... arguments) const {
    check(function.name, function(arguments...));
  }

  HONE_DRIVER_CALL(launchHostFunc, cuLaunchHostFunc, 10000);

private:
  void check(const char *name, CUresult result) const;
};

} // namespace hone::tune
