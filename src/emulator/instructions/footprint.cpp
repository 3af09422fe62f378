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
  forEachLane(warp.active, [&](unsigned lane) {
    locate(warp, lane, space, addressOfLane(op, warp, lane), width, op.unusedTail);
  });
}

unsigned countSectors(const Footprint<uint64_t> &footprint) {
  if (footprint.spread < sectorBytes)
    return 1;
  Lanes<uint64_t> sectors;
  for (unsigned lane = 0; lane < warpSize; ++lane)
    sectors[lane] = footprint[lane] / sectorBytes;
  return countDistinct(sectors);
}

unsigned countSectors(const Runs<uint64_t> &runs) {
  auto starts = runs.starts;
  if (!std::ranges::is_sorted(starts))
    std::ranges::sort(starts);
  uint64_t count = 0, counted = 0;
  for (const uint64_t start : starts) {
    const uint64_t end = (start + runs.bytesOfRun() - 1) / sectorBytes + 1;
    count += end - std::max(start / sectorBytes, counted);
    counted = end;
  }
  return count;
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
