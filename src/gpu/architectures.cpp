// The table of architectures. tests/unit/gpu/architectures_test.cpp holds its capacities to ptxas and to the
// toolkit's occupancy calculator.

#include "gpu/architectures.h"

#include "support/error.h"

#include <algorithm>

namespace hone::gpu {
namespace {

constexpr unsigned KiB = 1024;

constexpr Throughput ofSm75{.singleLanes = 64,
                            .singleToDoubleRatio = 32,
                            .loadStoreLanes = 16,
                            .l1Bytes = 64,
                            .tensorMultiplyAdds = 512,
                            .multipliesOnSingleLanes = false};
constexpr Throughput ofSm80{.singleLanes = 64,
                            .singleToDoubleRatio = 2,
                            .loadStoreLanes = 32,
                            .l1Bytes = 128,
                            .tensorMultiplyAdds = 1024};
constexpr Throughput ofSm86{.singleLanes = 128,
                            .singleToDoubleRatio = 64,
                            .loadStoreLanes = 16,
                            .l1Bytes = 128,
                            .tensorMultiplyAdds = 512};
constexpr Throughput ofSm90{.singleLanes = 128,
                            .singleToDoubleRatio = 2,
                            .loadStoreLanes = 32,
                            .l1Bytes = 128,
                            .tensorMultiplyAdds = 2048};

constexpr Throughput withFewDoubleLanes(Throughput throughput) {
  throughput.singleToDoubleRatio = 64;
  return throughput;
}

constexpr Features ampere{.persistingL2 = true};
constexpr Features hopper{.persistingL2 = true,
                          .clusters = true,
                          .tensorMaps = true,
                          .memorySyncDomains = true,
                          .specificTarget = true};
constexpr Features blackwell{.persistingL2 = true,
                             .clusters = true,
                             .tensorMaps = true,
                             .memorySyncDomains = true,
                             .specificTarget = true,
                             .familyTarget = true};

// A row with another architecture's throughput borrows it: its own loads and stores have not been measured.
constexpr Architecture table[] = {
    {.capability = 75,
     .capacity = {.threads = 1024,
                  .blocks = 16,
                  .sharedBytes = 64 * KiB,
                  .cacheBytes = 96 * KiB,
                  .sharedReservedPerBlock = 0,
                  .sharedGranularity = 256},
     .throughput = ofSm75},
    {.capability = 80,
     .capacity = {.threads = 2048, .blocks = 32, .sharedBytes = 164 * KiB, .cacheBytes = 192 * KiB},
     .throughput = ofSm80,
     .features = ampere},
    {.capability = 86,
     .capacity = {.threads = 1536, .blocks = 16, .sharedBytes = 100 * KiB, .cacheBytes = 128 * KiB},
     .throughput = ofSm86,
     .features = ampere},
    {.capability = 87,
     .capacity = {.threads = 1536, .blocks = 16, .sharedBytes = 164 * KiB, .cacheBytes = 192 * KiB},
     .throughput = ofSm86,
     .features = ampere},
    {.capability = 88,
     .capacity = {.threads = 1536, .blocks = 16, .sharedBytes = 100 * KiB, .cacheBytes = 128 * KiB},
     .throughput = ofSm86,
     .features = ampere},
    {.capability = 89,
     .capacity = {.threads = 1536, .blocks = 24, .sharedBytes = 100 * KiB, .cacheBytes = 128 * KiB},
     .throughput = ofSm86,
     .features = ampere},
    {.capability = 90,
     .capacity = {.threads = 2048, .blocks = 32, .sharedBytes = 228 * KiB, .cacheBytes = 256 * KiB},
     .throughput = ofSm90,
     .features = hopper},
    {.capability = 100,
     .capacity = {.threads = 2048, .blocks = 32, .sharedBytes = 228 * KiB, .cacheBytes = 256 * KiB},
     .throughput = ofSm90,
     .features = blackwell},
    {.capability = 103,
     .capacity = {.threads = 2048, .blocks = 32, .sharedBytes = 228 * KiB, .cacheBytes = 256 * KiB},
     .throughput = withFewDoubleLanes(ofSm90),
     .features = blackwell},
    {.capability = 110,
     .capacity = {.threads = 1536, .blocks = 24, .sharedBytes = 228 * KiB, .cacheBytes = 256 * KiB},
     .throughput = ofSm86,
     .features = blackwell},
    {.capability = 120,
     .capacity = {.threads = 1536, .blocks = 24, .sharedBytes = 100 * KiB, .cacheBytes = 128 * KiB},
     .throughput = ofSm86,
     .features = blackwell},
    {.capability = 121,
     .capacity = {.threads = 1536, .blocks = 24, .sharedBytes = 100 * KiB, .cacheBytes = 128 * KiB},
     .throughput = ofSm86,
     .features = blackwell},
};
static_assert(std::ranges::is_sorted(table, {}, &Architecture::capability));

} // namespace

std::span<const Architecture> architectures() { return table; }

const Architecture *findArchitecture(unsigned capability) {
  const Architecture *found = std::ranges::find(table, capability, &Architecture::capability);
  return found == std::end(table) ? nullptr : found;
}

const Architecture &architectureOf(unsigned capability) {
  if (const Architecture *found = findArchitecture(capability))
    return *found;
  std::string names;
  for (const Architecture &known : table)
    names += fmt::format(" sm_{}", known.capability);
  fail("Hone does not know the architecture sm_{}; it knows{}", capability, names);
}

} // namespace hone::gpu
