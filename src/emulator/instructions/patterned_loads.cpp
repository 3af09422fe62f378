#include "emulator/instructions/patterned_loads.h"

#include "emulator/instructions/footprint.h"

#include <cstring>

namespace hone::emulator {
namespace {

using ptx::Space;

constexpr unsigned runLength = 8, runCount = warpSize / runLength;

/// The addresses in a register, before any offset.
struct [[gnu::may_alias]] Pattern {
  uint64_t lowest;
  /// From there to the highest.
  uint64_t reach;
  /// All distances from the lowest, ored together.
  uint64_t bits;
  /// If each run of lanes goes from its start in steps of 0, 4 or 8 bytes, that step.
  uint32_t step;
  /// Otherwise nothing else is valid.
  bool isKnown;
  std::array<uint64_t, runCount> starts;

  static constexpr uint32_t scattered = UINT32_MAX;
};
static_assert(sizeof(Pattern) <= sizeof(Row));

struct PatternedLoad {
  /// The general form, for whatever else may happen.
  Op plain;
  Slot pattern;
};

Pattern &patternAt(const Warp &warp, Slot slot) {
  return reinterpret_cast<Pattern &>(warp.lanes<uint32_t>(slot));
}

/// Slots: the addresses and the pattern.
template <class Base> void findPattern(const Op &op, Warp &warp) {
  Pattern &pattern = patternAt(warp, op.slots[1]);
  pattern.isKnown = warp.active == allLanes && !warp.meter;
  if (!pattern.isKnown)
    return;
  const Lanes<Base> &bases = warp.lanes<Base>(op.slots[0]);
  using Run = Vector<Base, runLength>;
  const Base step = bases[1] - bases[0];
  Run strays{};
  for (unsigned run = 0; run < runCount; ++run) {
    Run addresses;
    std::memcpy(&addresses, &bases[run * runLength], sizeof addresses);
    strays |=
        (addresses - bases[run * runLength]) ^ Run { 0, 1, 2, 3, 4, 5, 6, 7 } * static_cast<uint8_t>(step);
  }
  const bool inRuns = step <= 8 && __builtin_reduce_or(strays) == 0;
  Base lowest = bases[0], highest = lowest, bits = inRuns ? step : 0;
  const auto take = [&](unsigned stride) {
    for (unsigned lane = 0; lane < warpSize; lane += stride) {
      lowest = std::min(lowest, bases[lane]);
      highest = std::max(highest, bases[lane]);
      bits |= bases[lane] ^ bases[0];
    }
  };
  inRuns ? take(runLength) : take(1);
  // Sizes are far below this, and nothing that follows can overflow.
  pattern.isKnown = highest - lowest < uint64_t{1} << 62;
  pattern.lowest = lowest;
  pattern.reach = uint64_t{highest - lowest} + (inRuns ? (runLength - 1) * step : 0);
  pattern.bits = bits;
  pattern.step = inRuns ? step : Pattern::scattered;
  for (unsigned run = 0; run < runCount; ++run)
    pattern.starts[run] = bases[run * runLength];
}

template <class W> W readAt(uint64_t address) {
  W value;
  std::memcpy(&value, reinterpret_cast<const void *>(address), sizeof value);
  return value;
}

/// Whether a load is counted is settled after it has been emitted.
[[gnu::noinline]] void runWithMode(Op op, uint8_t mode, Warp &warp) {
  op.mode = mode;
  op.run(op, warp);
}

template <class W, unsigned Count, class Base, bool InGlobal> void load(const Op &op, Warp &warp) {
  constexpr unsigned width = Count * sizeof(W);
  const auto &[plain, slot] = detailOf<PatternedLoad>(op);
  const Pattern &pattern = patternAt(warp, slot);
  if (!pattern.isKnown)
    return warp.meter && op.mode != plain.mode ? runWithMode(plain, op.mode, warp) : plain.run(plain, warp);
  const uint64_t first = pattern.lowest + plain.immediate;
  const std::span<std::byte> memory =
      InGlobal ? warp.block->allocationAt(first, op).bytes() : warp.block->bank(op.space);
  const auto data = reinterpret_cast<uint64_t>(memory.data());
  const uint64_t start = InGlobal ? data : warp.block->originOf(op.space), offset = first - start;
  if (offset >= memory.size() || pattern.reach + width > memory.size() - offset ||
      (first | pattern.bits) % width != 0)
    return plain.run(plain, warp);

  const uint64_t origin = plain.immediate + data - start;
  if (pattern.step == 0) {
    for (unsigned element = 0; element < Count; ++element)
      for (unsigned run = 0; run < runCount; ++run) {
        const auto values =
            Vector<W, runLength>{} + readAt<W>(origin + pattern.starts[run] + element * sizeof(W));
        std::memcpy(&warp.lanes<W>(op.slots[element + 1])[run * runLength], &values, sizeof values);
      }
  } else if (Count > 1) {
    plain.run(plain, warp);
  } else if (W *target = warp.lanes<W>(op.slots[1]).data(); pattern.step == sizeof(W)) {
    for (unsigned run = 0; run < runCount; ++run)
      std::memcpy(target + run * runLength, reinterpret_cast<const void *>(origin + pattern.starts[run]),
                  runLength * sizeof(W));
  } else {
    const Lanes<Base> &bases = warp.lanes<Base>(op.slots[0]);
    Lanes<W> values;
    for (unsigned lane = 0; lane < warpSize; ++lane)
      values[lane] = readAt<W>(origin + bases[lane]);
    warp.lanes<W>(op.slots[1]) = values;
  }
}

/// A vector in global memory must move in one access, which is left to the general form.
template <class W, class Base> Handler loadFor(const Op &op) {
  if constexpr (sizeof(Base) == 8)
    if (op.space == Space::Global)
      return vectorized<load<W, 1, Base, true>>();
  return op.count == 1   ? vectorized<load<W, 1, Base, false>>()
         : op.count == 2 ? vectorized<load<W, 2, Base, false>>()
                         : vectorized<load<W, 4, Base, false>>();
}

} // namespace

bool emitPatternedLoad(Decoder &decoder, const Op &load, ptx::Type type) {
  const ptx::Operand &base = decoder.operand(1).elements[0];
  const bool wide = load.mode & WideBase;
  const bool fits = load.space == Space::Global ? load.count == 1
                                                : load.space == Space::Shared || load.space == Space::Const;
  if (!fits || ptx::sizeOf(type) < 4 || base.kind != ptx::Operand::Kind::Register || decoder.isGuarded() ||
      ptx::sizeOf(decoder.routine().body.registers[base.index]) != (wide ? 8 : 4))
    return false;
  const auto [pattern, isNew] = decoder.patternOf(base);
  if (!pattern)
    return false;
  if (isNew)
    decoder.emit({wide ? vectorized<findPattern<uint64_t>>() : vectorized<findPattern<uint32_t>>(),
                  {load.slots[0], pattern}});
  Op op = load;
  op.run = Decoder::forWord(
      type, [&]<class W> { return wide ? loadFor<W, uint64_t>(load) : loadFor<W, uint32_t>(load); });
  op.immediate = decoder.keep(PatternedLoad{load, pattern});
  decoder.emit(op);
  return true;
}

} // namespace hone::emulator
