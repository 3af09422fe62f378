#include "emulator/instructions/footprint.h"

namespace hone::emulator {

void checkEachLane(const Op &op, Warp &warp, ptx::Space space, unsigned width) {
  forEachLane(warp.active, [&](unsigned lane) {
    locate(warp, lane, space, addressOfLane(op, warp, lane), width, op.unusedTail);
  });
}

void countAccess(const Warp &warp, ptx::Space space, Meter::Access access, Meter::Ranges ranges,
                 unsigned width) {
  if (space == ptx::Space::Global)
    warp.meter->countGlobal(warp.index, access, ranges, width);
  else if (space == ptx::Space::Shared)
    warp.meter->countShared(warp.index, access, ranges, width);
  else if (space == ptx::Space::Const || ranges.starts.size() > 1)
    warp.meter->countConstant(warp.index, ranges, width);
}

void countLocalAccess(const Warp &warp, Meter::Access access, const Footprint<uint32_t> &footprint) {
  constexpr unsigned word = LocalMemory::wordBytes;
  Lanes<uint64_t> starts;
  size_t count = 0;
  forEachLane(warp.active, [&](unsigned lane) {
    starts[count++] = (uint64_t{footprint[lane]} / word * warpSize + lane) * word;
  });
  warp.meter->countLocal(warp.index, access, {std::span(starts).first(count), word},
                         std::max(footprint.width / word, 1U));
}

} // namespace hone::emulator
