#pragma once

#include "gpu/devices.h"

#include <driver_types.h>

#include <bitset>

namespace hone::emulator {

constexpr int maxDevices = 16;
using DeviceSet = std::bitset<maxDevices>;

/// From HONE_EMULATOR_DEVICES. All are alike, and each can reach every other.
int deviceCount();
void requireDevice(int device);

/// The GPU that the emulator stands in for: that of HONE_EMULATOR_ARCH, or else the default.
const gpu::Device &emulatedDevice();

const cudaDeviceProp &deviceProperties(int device = 0);

/// Throws an ApiError if there is no such attribute.
int deviceAttribute(cudaDeviceAttr attribute, int device);

} // namespace hone::emulator
