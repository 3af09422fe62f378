#include "emulator/instructions/footprint.h"

namespace hone::emulator {
namespace {

constexpr unsigned sectorBytes = 32;

/// Reorders the values.
unsigned countDistinct(std::span<uint64_t> values) {
  if (!std::ranges::is_sorted(values))
    std::ranges::sort(values);
  return std::unique(values.begin(), values.end()) - values.begin();
}

} // namespace

void checkEachLane(const Op &op, Warp &warp, ptx::Space space, unsigned width) {
  forEachLane(warp.active,
              [&](unsigned lane) { locate(warp, lane, space, addressOfLane(op, warp, lane), width); });
}

unsigned countSectors(const Footprint<uint64_t> &footprint) {
  if (footprint.shape != Footprint<uint64_t>::Shape::Scattered)
    return footprint[warpSize - 1] / sectorBytes - footprint.first / sectorBytes + 1;
  Lanes<uint64_t> sectors;
  for (unsigned lane = 0; lane < warpSize; ++lane)
    sectors[lane] = footprint[lane] / sectorBytes;
  return countDistinct(sectors);
}

unsigned countLocalSectors(const Footprint<uint32_t> &footprint, Mask active) {
  constexpr unsigned word = LocalMemory::wordBytes;
  Lanes<uint64_t> sectors;
  size_t count = 0;
  forEachLane(active, [&](unsigned lane) {
    sectors[count++] = (uint64_t{footprint[lane]} / word * warpSize + lane) * word / sectorBytes;
  });
  return countDistinct(std::span(sectors).first(count)) * std::max(footprint.width / word, 1U);
}

} // namespace hone::emulator
