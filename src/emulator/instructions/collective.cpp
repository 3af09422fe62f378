// Instructions at which threads wait for each other. Their handlers are completions: they run once the
// threads have met, and find what the others brought in Warp::published.

#include "emulator/instructions/families.h"
#include "emulator/machine/cluster.h"

#include <utility>

namespace hone::emulator {
namespace {

using ptx::Type;

/// Ends the block with a collective whose member mask is the last operand.
Terminator &meet(Decoder &decoder) {
  decoder.takeOne({"sync"});
  Terminator &end = decoder.endBlock(Terminator::Kind::Collective);
  end.selector = decoder.source(decoder.operandCount() - 1, Type::B32);
  return end;
}

/// The destinations `d|p`, of which `p` may be missing.
std::pair<Slot, Slot> valueAndPredicate(Decoder &decoder, Type type) {
  const std::span<const ptx::Operand> parts = decoder.parts(0);
  return {decoder.destination(parts[0], type),
          parts.size() > 1 ? decoder.destination(parts[1], Type::Pred) : Slot{}};
}

enum class Shuffle : uint8_t { Up, Down, Butterfly, Index };

/// Slots: value, whether the source lane was in range, lane or distance, and clamp with segment mask.
template <Shuffle Mode> void shuffle(const Op &op, Warp &warp) {
  const Lanes<uint32_t> &distances = warp.lanes<uint32_t>(op.slots[2]),
                        &bounds = warp.lanes<uint32_t>(op.slots[3]);
  Lanes<uint32_t> sources, inRange, values;
  for (int lane = 0; lane < int{warpSize}; ++lane) {
    const int b = distances[lane] & 31, segment = bounds[lane] >> 8 & 31;
    const int limit = (lane & segment) | (bounds[lane] & 31 & ~segment);
    const int source = Mode == Shuffle::Up          ? lane - b
                       : Mode == Shuffle::Down      ? lane + b
                       : Mode == Shuffle::Butterfly ? lane ^ b
                                                    : (lane & segment) | (b & ~segment);
    inRange[lane] = Mode == Shuffle::Up ? source >= limit : source <= limit;
    sources[lane] = inRange[lane] ? source : lane;
  }
  for (unsigned lane = 0; lane < warpSize; ++lane)
    values[lane] = warp.published[sources[lane]];
  if (warp.participants != allLanes) // What an absent lane gives is undefined; 0 keeps runs repeatable.
    for (unsigned lane = 0; lane < warpSize; ++lane)
      values[lane] &= -(warp.participants >> sources[lane] & 1);
  warp.write(op.slots[0], values);
  if (op.slots[1])
    warp.write(op.slots[1], inRange);
}

void decodeShuffle(Decoder &decoder) {
  using enum Shuffle;
  const Handler handlers[] = {vectorized<shuffle<Up>>(), vectorized<shuffle<Down>>(),
                              vectorized<shuffle<Butterfly>>(), vectorized<shuffle<Index>>()};
  decoder.takeOne({"b32"});
  const auto [value, inRange] = valueAndPredicate(decoder, Type::B32);
  Terminator &end = meet(decoder);
  end.value = decoder.source(1, Type::B32);
  end.completion = {handlers[decoder.takeOne({"up", "down", "bfly", "idx"})],
                    {value, inRange, decoder.source(2, Type::B32), decoder.source(3, Type::B32)}};
}

/// What a lane gets from the values of its group.
using GroupResult = uint32_t (*)(const Lanes<uint64_t> &values, Mask group, unsigned lane);

/// Slots: result, whether that is not 0, member mask. Unless `PerLane`, a group's lanes all get the same.
template <GroupResult Meaning, bool PerLane = false> void overGroup(const Op &op, Warp &warp) {
  Lanes<uint32_t> results{}, nonZero{};
  std::optional<Mask> knownGroup;
  uint32_t result = 0;
  forEachLane(warp.active, [&](unsigned lane) {
    const Mask group = warp.read<Mask>(op.slots[2], lane) & warp.participants;
    if (std::exchange(knownGroup, group) != group || PerLane)
      result = Meaning(warp.published, group, lane);
    results[lane] = result;
    nonZero[lane] = result != 0;
  });
  warp.write(op.slots[0], results);
  if (op.slots[1])
    warp.write(op.slots[1], nonZero);
}

uint32_t ballot(const Lanes<uint64_t> &values, Mask group, unsigned) {
  return lanesWhere(group, [&](unsigned other) { return values[other] != 0; });
}
uint32_t matchAny(const Lanes<uint64_t> &values, Mask group, unsigned lane) {
  return lanesWhere(group, [&](unsigned other) { return values[other] == values[lane]; });
}
uint32_t matchAll(const Lanes<uint64_t> &values, Mask group, unsigned lane) {
  return matchAny(values, group, lane) == group ? group : 0;
}
uint32_t voteAll(const Lanes<uint64_t> &values, Mask group, unsigned lane) {
  return ballot(values, group, lane) == group;
}
uint32_t voteAny(const Lanes<uint64_t> &values, Mask group, unsigned lane) {
  return ballot(values, group, lane) != 0;
}
uint32_t voteUniform(const Lanes<uint64_t> &values, Mask group, unsigned lane) {
  return matchAll(values, group, lane) != 0;
}

template <class T, auto Combine> uint32_t reduce(const Lanes<uint64_t> &values, Mask group, unsigned lane) {
  auto result = static_cast<T>(values[lane]);
  forEachLane(group & ~laneBit(lane),
              [&](unsigned other) { result = Combine(result, static_cast<T>(values[other])); });
  return result;
}

void emitOverGroup(Decoder &decoder, Handler handler, Type valueType) {
  const auto [result, nonZero] = valueAndPredicate(decoder, Type::B32);
  Terminator &end = meet(decoder);
  end.value = decoder.source(1, valueType);
  end.wideValue = ptx::sizeOf(valueType) == 8;
  end.completion = {handler, {result, nonZero, end.selector}};
}

void decodeVote(Decoder &decoder) {
  constexpr Handler handlers[] = {overGroup<voteAll>, overGroup<voteAny>, overGroup<voteUniform>,
                                  overGroup<ballot>};
  decoder.takeOne({"pred", "b32"});
  emitOverGroup(decoder, handlers[decoder.takeOne({"all", "any", "uni", "ballot"})], Type::Pred);
}

void decodeMatch(Decoder &decoder) {
  const Handler handler = decoder.takeOne({"any", "all"}) ? overGroup<matchAll> : overGroup<matchAny, true>;
  emitOverGroup(decoder, handler, decoder.takeType());
}

void decodeReduce(Decoder &decoder) {
  const Type type = decoder.takeType();
  const Handler handler = decoder.forType<uint32_t, int32_t>(type, [&]<class T> {
    constexpr Handler handlers[] = {overGroup<reduce<uint32_t, std::plus{}>>,
                                    overGroup<reduce<uint32_t, std::bit_and{}>>,
                                    overGroup<reduce<uint32_t, std::bit_or{}>>,
                                    overGroup<reduce<uint32_t, std::bit_xor{}>>,
                                    overGroup<reduce<T, [](T a, T b) { return std::min(a, b); }>>,
                                    overGroup<reduce<T, [](T a, T b) { return std::max(a, b); }>>};
    return handlers[decoder.takeOne({"add", "and", "or", "xor", "min", "max"})];
  });
  emitOverGroup(decoder, handler, type);
}

void readActiveMask(const Op &op, Warp &warp) { warp.write(op.slots[0], broadcast(warp.active)); }

void decodeActiveMask(Decoder &decoder) {
  decoder.takeOne({"b32"});
  decoder.emit({readActiveMask, {decoder.destination(0, Type::B32)}});
}

/// `mode` is popc, and, or.
void reduceAtBarrier(const Op &op, Warp &warp) {
  const ThreadBlock::Barrier &barrier = warp.block->openingBarrier();
  const uint32_t results[] = {barrier.ayes, barrier.ayes == barrier.voters, barrier.ayes != 0};
  warp.write(op.slots[0], broadcast(results[op.mode]));
}

void arriveInCluster(const Op &, Warp &warp) { warp.block->cluster().arrive(warp); }

void decodeClusterBarrier(Decoder &decoder) {
  decoder.take("aligned");
  decoder.takeAny({"release", "relaxed", "acquire"});
  if (decoder.takeOne({"wait", "arrive"}))
    decoder.emit({.run = arriveInCluster});
  else
    decoder.endBlock(Terminator::Kind::ClusterWait);
}

void decodeBarrier(Decoder &decoder) {
  if (decoder.take("cluster"))
    return decodeClusterBarrier(decoder);
  if (decoder.take("warp")) {
    meet(decoder);
    return;
  }
  decoder.take("cta");
  decoder.take("aligned");
  const bool reduces = decoder.take("red");
  const bool onlyArrives = !reduces && decoder.takeOne({"sync", "arrive"});
  Terminator &end =
      decoder.endBlock(onlyArrives ? Terminator::Kind::BarrierArrival : Terminator::Kind::Barrier);
  // bar.sync a{, b} or bar.red d, a{, b}, c
  const size_t first = reduces ? 1 : 0, past = decoder.operandCount() - first;
  end.selector = decoder.source(first, Type::U32);
  if (first + 1 < past)
    end.threadCount = decoder.source(first + 1, Type::U32);
  if (reduces) {
    end.value = decoder.source(past, Type::Pred);
    end.completion = {.run = reduceAtBarrier,
                      .slots = {decoder.destination(0, decoder.takeType())},
                      .mode = static_cast<uint8_t>(decoder.takeOne({"popc", "and", "or"}))};
  }
}

constexpr Opcode opcodes[] = {
    {"shfl", decodeShuffle, true},    {"vote", decodeVote, true},   {"match", decodeMatch, true},
    {"redux", decodeReduce, true},    {"bar", decodeBarrier, true}, {"barrier", decodeBarrier, true},
    {"activemask", decodeActiveMask},
};

} // namespace

Family collectiveFamily() { return opcodes; }

} // namespace hone::emulator
