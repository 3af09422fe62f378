// Instructions at which threads wait for each other. Their handlers are completions: they run once the
// threads have met, and find what the others brought in Warp::published.

#include "emulator/instructions/families.h"
#include "emulator/machine/cluster.h"

#include <cstring>
#include <utility>

namespace hone::emulator {
namespace {

using ptx::Type;

/// Ends the block with a collective whose member mask is the last operand.
Terminator &endWithCollective(Decoder &decoder) {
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

/// In pieces of a size for which the processor may have an instruction.
[[gnu::always_inline]] inline void permute(Lanes<uint32_t> &result, const Lanes<uint32_t> &values,
                                           const Lanes<uint32_t> &sources) {
  constexpr unsigned length = 8;
  using Piece = Vector<uint32_t, length>;
  for (unsigned first = 0; first < warpSize; first += length) {
    Piece indices, chosen{}, choices;
    std::memcpy(&indices, &sources[first], sizeof indices);
    for (unsigned from = 0; from < warpSize; from += length) {
      std::memcpy(&choices, &values[from], sizeof choices);
      chosen = indices / length == from / length ? __builtin_shufflevector(choices, indices) : chosen;
    }
    std::memcpy(&result[first], &chosen, sizeof chosen);
  }
}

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
  permute(values, warp.collectives.published, sources);
  if (warp.collectives.participants !=
      allLanes) // What an absent lane gives is undefined; 0 keeps runs repeatable.
    for (unsigned lane = 0; lane < warpSize; ++lane)
      values[lane] &= -(warp.collectives.participants >> sources[lane] & 1);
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
  Terminator &end = endWithCollective(decoder);
  end.value = decoder.source(1, Type::B32);
  end.completion = {handlers[decoder.takeOne({"up", "down", "bfly", "idx"})],
                    {value, inRange, decoder.source(2, Type::B32), decoder.source(3, Type::B32)}};
}

/// What a lane gets from the values of its group.
using GroupResult = uint32_t (*)(const Warp &warp, Mask group, unsigned lane);

/// The lanes of `among` whose element of `values` is `wanted`.
[[gnu::always_inline]] inline Mask lanesWith(const Lanes<uint32_t> &values, uint32_t wanted, Mask among) {
  Lanes<bool> equal;
  for (unsigned lane = 0; lane < warpSize; ++lane)
    equal[lane] = values[lane] == wanted;
  return trueLanes(equal) & among;
}

/// Slots: result, whether that is not 0, member mask. A group's lanes all get the same, or if `ByValue`,
/// those that the result names.
template <GroupResult Meaning, bool ByValue = false> void overGroup(const Op &op, Warp &warp) {
  const Lanes<Mask> members = warp.lanes<Mask>(op.slots[2]);
  for (Mask remaining = warp.active; remaining != 0;) {
    const unsigned lane = firstLane(remaining);
    const uint32_t result = Meaning(warp, members[lane] & warp.collectives.participants, lane);
    const Mask served =
        lanesWith(members, members[lane], remaining & (ByValue ? result | laneBit(lane) : allLanes));
    writeLanes(warp.lanes<uint32_t>(op.slots[0]), broadcast(result), served);
    if (op.slots[1])
      writeLanes(warp.lanes<bool>(op.slots[1]), broadcast(result != 0), served);
    remaining &= ~served;
  }
}

uint32_t ballot(const Warp &warp, Mask group, unsigned) {
  return trueLanes(warp.collectives.published) & group;
}

template <bool Wide> uint32_t matchAny(const Warp &warp, Mask group, unsigned lane) {
  return lanesWith(
      warp.collectives.published, warp.collectives.published[lane],
      Wide ? lanesWith(warp.collectives.publishedUpper, warp.collectives.publishedUpper[lane], group)
           : group);
}
template <bool Wide> uint32_t matchAll(const Warp &warp, Mask group, unsigned lane) {
  return matchAny<Wide>(warp, group, lane) == group ? group : 0;
}
uint32_t voteAll(const Warp &warp, Mask group, unsigned lane) { return ballot(warp, group, lane) == group; }
uint32_t voteAny(const Warp &warp, Mask group, unsigned lane) { return ballot(warp, group, lane) != 0; }
uint32_t voteUniform(const Warp &warp, Mask group, unsigned lane) {
  return voteAll(warp, group, lane) || !voteAny(warp, group, lane);
}

template <class T, auto Combine, T Neutral = 0> uint32_t reduce(const Warp &warp, Mask group, unsigned) {
  Lanes<uint32_t> values = broadcast<uint32_t>(Neutral);
  writeLanes(values, warp.collectives.published, group);
  T result = Neutral;
  for (const uint32_t value : values)
    result = Combine(result, static_cast<T>(value));
  return result;
}

template <GroupResult Meaning, bool ByValue = false> Handler handlerOf() {
  return vectorized<overGroup<Meaning, ByValue>>();
}

void emitOverGroup(Decoder &decoder, Handler handler, Type valueType) {
  const auto [result, nonZero] = valueAndPredicate(decoder, Type::B32);
  Terminator &end = endWithCollective(decoder);
  end.value = decoder.source(1, valueType);
  end.wideValue = ptx::sizeOf(valueType) == 8;
  end.completion = {handler, {result, nonZero, end.selector}};
}

void decodeVote(Decoder &decoder) {
  const Handler handlers[] = {handlerOf<voteAll>(), handlerOf<voteAny>(), handlerOf<voteUniform>(),
                              handlerOf<ballot>()};
  decoder.takeOne({"pred", "b32"});
  emitOverGroup(decoder, handlers[decoder.takeOne({"all", "any", "uni", "ballot"})], Type::Pred);
}

void decodeMatch(Decoder &decoder) {
  const Type type = decoder.takeType();
  const Handler handler = Decoder::forWord(type, [&]<class W> {
    constexpr bool wide = sizeof(W) == 8;
    return decoder.takeOne({"any", "all"}) ? handlerOf<matchAll<wide>>() : handlerOf<matchAny<wide>, true>();
  });
  emitOverGroup(decoder, handler, type);
}

void decodeReduce(Decoder &decoder) {
  const Type type = decoder.takeType();
  const Handler handler = decoder.forType<uint32_t, int32_t>(type, [&]<class T> {
    using Limits = std::numeric_limits<T>;
    const Handler handlers[] = {
        handlerOf<reduce<uint32_t, std::plus{}>>(),
        handlerOf<reduce<uint32_t, std::bit_and{}, UINT32_MAX>>(),
        handlerOf<reduce<uint32_t, std::bit_or{}>>(),
        handlerOf<reduce<uint32_t, std::bit_xor{}>>(),
        handlerOf<reduce<T, [](T a, T b) { return std::min(a, b); }, Limits::max()>>(),
        handlerOf<reduce<T, [](T a, T b) { return std::max(a, b); }, Limits::min()>>()};
    return handlers[decoder.takeOne({"add", "and", "or", "xor", "min", "max"})];
  });
  emitOverGroup(decoder, handler, type);
}

/// Slots: the leader's lane, whether that is this one, member mask.
void elect(const Op &op, Warp &warp) {
  forEachLane(warp.active, [&](unsigned lane) {
    const unsigned leader = firstLane(warp.read<Mask>(op.slots[2], lane) & warp.collectives.participants);
    warp.lanes<uint32_t>(op.slots[0])[lane] = leader;
    warp.lanes<bool>(op.slots[1])[lane] = leader == lane;
  });
}

void decodeElect(Decoder &decoder) {
  const auto [leader, isLeader] = valueAndPredicate(decoder, Type::B32);
  decoder.require(static_cast<bool>(isLeader));
  Terminator &end = endWithCollective(decoder);
  end.completion = {elect, {leader, isLeader, end.selector}};
}

void readActiveMask(const Op &op, Warp &warp) { warp.write(op.slots[0], broadcast(warp.active)); }

void decodeActiveMask(Decoder &decoder) {
  decoder.takeOne({"b32"});
  decoder.emit({readActiveMask, {decoder.destination(0, Type::B32)}});
}

/// `mode` is popc, and, or.
void reduceAtBarrier(const Op &op, Warp &warp) {
  const ThreadBlock::Barrier &barrier = warp.block->openingBarrier();
  const uint32_t results[] = {barrier.trueVotes, barrier.trueVotes == barrier.votes, barrier.trueVotes != 0};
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
    endWithCollective(decoder);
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

constexpr Implementation opcodes[] = {
    {Opcode::Shfl, decodeShuffle, true}, {Opcode::Vote, decodeVote, true},
    {Opcode::Match, decodeMatch, true},  {Opcode::Redux, decodeReduce, true},
    {Opcode::Bar, decodeBarrier, true},  {Opcode::Barrier, decodeBarrier, true},
    {Opcode::Elect, decodeElect, true},  {Opcode::ActiveMask, decodeActiveMask},
};

} // namespace

Family collectiveFamily() { return opcodes; }

} // namespace hone::emulator
