#pragma once

// What one instruction of a warp takes of the memory system, by the addresses of its lanes.

#include "model/locality.h"

#include <span>

namespace hone::model {

constexpr unsigned bankBytes = 4;

/// The addresses of one instruction: `bytes` from each start. They may repeat, and are reordered.
struct Ranges {
  std::span<uint64_t> starts;
  unsigned bytes;
};

/// Calls `visit(first, count)` for the units of `UnitBytes` that the ranges touch, in order and each once.
template <unsigned UnitBytes> void forEachRun(Ranges ranges, const auto &visit) {
  if (!std::ranges::is_sorted(ranges.starts))
    std::ranges::sort(ranges.starts);
  uint64_t seen = 0;
  for (const uint64_t start : ranges.starts) {
    const uint64_t first = std::max(start / UnitBytes, seen);
    seen = (start + ranges.bytes - 1) / UnitBytes + 1;
    if (seen > first)
      visit(first, static_cast<unsigned>(seen - first));
  }
}

template <unsigned UnitBytes> unsigned countUnits(Ranges ranges) {
  unsigned units = 0;
  forEachRun<UnitBytes>(ranges, [&](uint64_t, unsigned count) { units += count; });
  return units;
}

/// The part of a request that lies in one line.
struct LineRequest {
  uint64_t line = 0;
  /// A bit for each.
  uint8_t sectors = 0;
  uint8_t bytes = 0;
};

/// Calls `visit` with a LineRequest for each line, in order.
void forEachLine(Ranges ranges, const auto &visit) {
  LineRequest request;
  forEachRun<1>(ranges, [&](uint64_t first, unsigned count) {
    for (const uint64_t end = first + count; first < end;) {
      if (first / lineBytes != request.line && request.bytes != 0)
        visit(std::exchange(request, {}));
      request.line = first / lineBytes;
      const unsigned offset = first % lineBytes, bytes = std::min<uint64_t>(end - first, lineBytes - offset);
      request.sectors |= (2U << (offset + bytes - 1) / sectorBytes) - (1U << offset / sectorBytes);
      request.bytes += bytes;
      first += bytes;
    }
  });
  if (request.bytes != 0)
    visit(request);
}

/// The rounds in which 32 banks serve the words, one each in a round.
unsigned bankRounds(Ranges ranges);
/// The same where lanes take turns even at one address.
unsigned bankRoundsInTurn(Ranges ranges);
/// The most lanes that have one address.
unsigned mostAtOneAddress(std::span<uint64_t> starts);

/// The cycles of the L1 cache for a request to global or local memory, with `width` bytes for each lane.
double l1Passes(Ranges ranges, unsigned lines, unsigned width);

/// The same for shared memory, given the rounds of its banks. Two words of one address arrive in a cycle.
inline double sharedPasses(unsigned rounds, unsigned width) {
  return std::max(rounds, width / (2 * bankBytes));
}
/// The same for constant memory. The first address is in the instruction's weight, and each other is a pass.
inline double constantPasses(Ranges ranges, unsigned width) {
  return std::max(countUnits<1>(ranges) / width, 1U) - 1;
}

/// So many neighbours belong to one slice of the L2, where their atomics take turns.
constexpr unsigned linesOfSlice = 4;

/// The turns that a request takes at its slice, where so many lanes have one address in each of its sectors.
/// An integer's update is one turn, and a float's takes longer. Those of several sectors are pipelined.
inline double atomicTurns(double lanes, double sectors, bool isFloat, unsigned width) {
  constexpr double ofFloat = 2.4, pipelined = 0.82;
  return lanes * (sectors > 1 ? sectors * pipelined * (isFloat && width == 8 ? 2 : 1)
                  : isFloat   ? ofFloat
                              : 1);
}

} // namespace hone::model
