#pragma once

#include "gpu/device_limits.h"
#include "measure/device.h"
#include "tune/spec.h"
#include "tune/team.h"

namespace hone::tune {

/// The GPU to tune for, and what runs the candidates.
struct Target {
  measure::Device device;
  /// Among the GPUs of this machine.
  int index = 0;
  std::string name;
  /// To compile for. It may be newer than any that the model knows.
  unsigned arch;
  gpu::DeviceLimits limits;
};

/// From --device and --gpu, which may be empty.
Target chooseTarget(const std::string &device, const std::string &gpu, const Spec &spec, const Rank &rank);

} // namespace hone::tune
