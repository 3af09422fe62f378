#pragma once

#include "measure/device.h"

#include <cuda.h>

namespace hone::tune {

/// NVIDIA's libcuda, or the emulator's. For workers: a process that has loaded it must not fork.
class Driver {
public:
  explicit Driver(measure::Device device);

  /// Throws a Rejection if the call fails.
  template <class Function, class... Arguments> void call(const char *name, Arguments... arguments) const {
    check(name, reinterpret_cast<Function *>(find(name))(arguments...));
  }

private:
  void *find(const char *name) const;
  void check(const char *name, CUresult result) const;

  decltype(cuGetProcAddress) *getAddress_ = nullptr;
};

#define HONE_DRIVER_CALL(driver, function, ...) (driver).call<decltype(function)>(#function, __VA_ARGS__)

} // namespace hone::tune
