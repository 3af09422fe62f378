#pragma once

#include "gpu/devices.h"
#include "measure/device.h"
#include "tune/run/team.h"
#include "tune/spec/spec.h"

namespace hone::tune {

/// The GPU to tune for, and what runs the candidates.
struct Target {
  measure::Device device;
  /// Among the GPUs of this machine.
  int index = 0;
  std::string name;
  /// What the model takes the GPU to be. A real one's limits and clocks are its driver's.
  gpu::Device model;
};

/// From --device and --gpu, which may be empty.
Target chooseTarget(const std::string &device, const std::string &gpu, const Spec &spec, const Rank &rank);

} // namespace hone::tune
