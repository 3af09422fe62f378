#pragma once

#include "gpu/device_limits.h"

#include <driver_types.h>

namespace hone::emulator {

/// The GPU that the emulator stands in for: that of HONE_EMULATOR_ARCH, or else the newest it knows.
const DeviceLimits &emulatedDevice();

const cudaDeviceProp &deviceProperties();

/// Throws an ApiError if there is no such attribute.
int deviceAttribute(cudaDeviceAttr attribute);

} // namespace hone::emulator
