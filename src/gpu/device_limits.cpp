#include "gpu/device_limits.h"

#include "support/arithmetic.h"

#include <algorithm>
#include <climits>

namespace hone::gpu {
namespace {

constexpr unsigned KiB = 1024, MiB = 1024 * KiB;
constexpr uint64_t GiB = uint64_t{1024} * MiB;

constexpr DeviceSpeeds t4{64, 16, 64, 1024, 160, 400}, a100{64, 32, 128, 3072, 200, 450},
    rtx3090{128, 16, 128, 1536, 190, 440}, rtx4090{128, 16, 128, 2048, 240, 500},
    h100{128, 32, 128, 3072, 230, 520};

constexpr DeviceLimits devices[] = {
    {75, "T4", 40, 1024, 16, 64 * KiB, 0, 256, 16 * GiB, 4 * MiB, 1590000, 5001000, 256, 32, t4},
    {80, "A100", 108, 2048, 32, 164 * KiB, KiB, 128, 40 * GiB, 40 * MiB, 1410000, 1215000, 5120, 2, a100},
    {86, "RTX 3090", 82, 1536, 16, 100 * KiB, KiB, 128, 24 * GiB, 6 * MiB, 1695000, 9751000, 384, 64,
     rtx3090},
    {89, "RTX 4090", 128, 1536, 24, 100 * KiB, KiB, 128, 24 * GiB, 72 * MiB, 2520000, 10501000, 384, 64,
     rtx4090},
    {90, "H100", 132, 2048, 32, 228 * KiB, KiB, 128, 80 * GiB, 50 * MiB, 1980000, 2619000, 5120, 2, h100},
};

constexpr unsigned warpSize = 32;

/// Each quarter of a multiprocessor has its own registers, and gives them to warps in units of 256.
unsigned warpsForRegisters(unsigned registers) {
  constexpr unsigned quarters = 4, unit = 256;
  if (registers == 0)
    return UINT_MAX / warpSize;
  return DeviceLimits::registersPerMultiprocessor / quarters / roundUp(uint64_t{registers} * warpSize, unit) *
         quarters;
}

} // namespace

std::span<const DeviceLimits> knownDevices() { return devices; }

const DeviceLimits &nearestDevice(unsigned arch) {
  constexpr unsigned standIn = 86;
  const auto device = std::ranges::find(knownDevices(), arch, &DeviceLimits::arch);
  return device != knownDevices().end() ? *device : nearestDevice(standIn);
}

unsigned maxThreadsForRegisters(unsigned registers) {
  return std::min(DeviceLimits::threadsPerBlock, warpsForRegisters(registers) * warpSize);
}

unsigned residentBlocks(const DeviceLimits &device, unsigned threads, unsigned registers,
                        uint64_t sharedBytes) {
  if (threads == 0 || threads > DeviceLimits::threadsPerBlock || sharedBytes > device.sharedPerBlockOptIn())
    return 0;
  const unsigned warps = std::min(device.threadsPerMultiprocessor / warpSize, warpsForRegisters(registers));
  const unsigned shared = roundUp(sharedBytes + device.sharedReservedPerBlock, device.sharedGranularity);
  return std::min({device.blocksPerMultiprocessor,
                   static_cast<unsigned>(warps / divideRoundingUp(threads, warpSize)),
                   device.sharedPerMultiprocessor / std::max(shared, 1U)});
}

} // namespace hone::gpu
