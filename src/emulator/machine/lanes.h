#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace hone::emulator {

constexpr unsigned warpSize = 32;

/// A set of lanes.
using Mask = uint32_t;
constexpr Mask allLanes = ~Mask{0};

/// A register gives each lane 64 bits or 32. A narrower value leaves the upper bits undefined, and a
/// predicate is 0 or 1.
template <class T> using Word = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;
template <class T> using Lanes = std::array<Word<T>, warpSize>;

template <class T> T fromWord(Word<T> word) {
  if constexpr (std::is_floating_point_v<T>)
    return std::bit_cast<T>(word);
  else
    return static_cast<T>(word);
}

template <class T> Word<T> toWord(T value) {
  if constexpr (std::is_floating_point_v<T>)
    return std::bit_cast<Word<T>>(value);
  else
    return static_cast<Word<T>>(value); // NOLINT(bugprone-signed-char-misuse): the sign is to be extended
}

constexpr Mask laneBit(unsigned lane) { return Mask{1} << lane; }
constexpr unsigned firstLane(Mask lanes) { return std::countr_zero(lanes); }

void forEachLane(Mask lanes, const auto &action) {
  for (; lanes != 0; lanes &= lanes - 1)
    action(firstLane(lanes));
}

/// The lanes of `among` that pass `test`.
Mask lanesWhere(Mask among, const auto &test) {
  Mask passing = 0;
  forEachLane(among, [&](unsigned lane) { passing |= test(lane) ? laneBit(lane) : 0; });
  return passing;
}

/// Lanes as one value, for what the compiler would not vectorise from a loop. Never pass one to a function:
/// how that is done depends on the instruction set.
template <class W, unsigned Count = warpSize> using Vector [[gnu::vector_size(Count * sizeof(W))]] = W;

template <class W>
constexpr std::array<W, warpSize> laneBits = [] {
  std::array<W, warpSize> bits;
  for (unsigned lane = 0; lane < warpSize; ++lane)
    bits[lane] = laneBit(lane);
  return bits;
}();

template <class W>
[[gnu::always_inline]] inline void writeLanes(std::array<W, warpSize> &target,
                                              const std::array<W, warpSize> &values, Mask lanes) {
  const auto bits = __builtin_bit_cast(Vector<W>, laneBits<W>);
  auto result = __builtin_bit_cast(Vector<W>, values);
  if (lanes != allLanes)
    result = (bits & W{lanes}) == bits ? result : __builtin_bit_cast(Vector<W>, target);
  __builtin_memcpy(target.data(), &result, sizeof result);
}

template <class T> [[gnu::always_inline]] inline Lanes<T> broadcast(T value) {
  return __builtin_bit_cast(Lanes<T>, Vector<Word<T>>{} + toWord(value));
}

[[gnu::always_inline]] inline Mask trueLanes(const Lanes<bool> &predicate) {
  using Words = int32_t __attribute__((ext_vector_type(warpSize)));
  using Bits = bool __attribute__((ext_vector_type(warpSize)));
  return __builtin_bit_cast(Mask,
                            __builtin_convertvector((__builtin_bit_cast(Words, predicate) << 31) < 0, Bits));
}

/// The unit in which registers and local memory are laid out: one 32-bit word of each lane.
struct alignas(64) Row {
  Lanes<uint32_t> words;
};

} // namespace hone::emulator
