#include "gpu/occupancy.h"

#include "support/arithmetic.h"

#include <algorithm>
#include <climits>

namespace hone::gpu {
namespace {

constexpr unsigned warpSize = Architecture::warpSize;

/// Each quarter of a multiprocessor has its own registers, and gives them to warps in units of 256.
unsigned warpsForRegisters(unsigned registers) {
  constexpr unsigned quarters = 4, unit = 256;
  if (registers == 0)
    return UINT_MAX / warpSize;
  return Architecture::registersPerMultiprocessor / quarters / roundUp(uint64_t{registers} * warpSize, unit) *
         quarters;
}

/// The most of one resource at which more blocks are resident, found by bisection.
template <class Amount>
std::optional<Amount> nextStep(const Architecture &architecture, BlockResources block,
                               Amount BlockResources::*resource) {
  const unsigned blocks = residentBlocks(architecture, block);
  Amount gains = 0, gainsNothing = block.*resource;
  const auto gainsAt = [&](Amount amount) {
    block.*resource = amount;
    return residentBlocks(architecture, block) > blocks;
  };
  if (!gainsAt(0))
    return std::nullopt;
  while (gainsNothing - gains > 1) {
    const Amount middle = gains + (gainsNothing - gains) / 2;
    (gainsAt(middle) ? gains : gainsNothing) = middle;
  }
  return gains;
}

} // namespace

unsigned residentBlocks(const Architecture &architecture, const BlockResources &block) {
  const Capacity &capacity = architecture.capacity;
  if (block.threads == 0 || block.threads > Architecture::threadsPerBlock ||
      block.sharedBytes > capacity.sharedPerBlockOptIn())
    return 0;
  const unsigned warps = std::min(capacity.threads / warpSize, warpsForRegisters(block.registers));
  const unsigned shared =
      roundUp(block.sharedBytes + capacity.sharedReservedPerBlock, capacity.sharedGranularity);
  return std::min({capacity.blocks, static_cast<unsigned>(warps / divideRoundingUp(block.threads, warpSize)),
                   capacity.sharedBytes / std::max(shared, 1U)});
}

std::optional<unsigned> nextRegisterStep(const Architecture &architecture, const BlockResources &block) {
  return nextStep(architecture, block, &BlockResources::registers);
}

bool isLimitedByRegisters(const Architecture &architecture, const BlockResources &block,
                          unsigned stackBytes) {
  // No multiprocessor holds more warps for fewer.
  constexpr unsigned leastRegisters = 32;
  return block.registers > leastRegisters && (stackBytes || nextRegisterStep(architecture, block));
}

std::optional<uint64_t> nextSharedStep(const Architecture &architecture, const BlockResources &block) {
  return nextStep(architecture, block, &BlockResources::sharedBytes);
}

unsigned maxThreadsForRegisters(unsigned registers) {
  return std::min(Architecture::threadsPerBlock, warpsForRegisters(registers) * warpSize);
}

} // namespace hone::gpu
