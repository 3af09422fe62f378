#pragma once

#include "runtime/cuda/host_buffer.h"
#include "runtime/cuda/pacer.h"
#include "runtime/cuda/stream_memory.h"

namespace hone::runtime {

/// What the kernels of one context share of its device.
struct DeviceContext {
  DeviceContext(const DriverApi &driver, bool isAlwaysSafe)
      : driver(driver), loader(driver, isAlwaysSafe), pacer(driver, features, activity, loader),
        memory(driver) {}

  const DriverApi &driver;
  Features features;
  Activity activity;
  Loader loader;
  Pacer pacer;
  HostBuffer hostBuffer;
  StreamMemory memory;
};

} // namespace hone::runtime
