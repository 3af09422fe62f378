#pragma once

#include <cstdint>

namespace hone::ptx {

/// Something that PTX code may do besides computing results from its operands. Each says "may": code that is
/// not understood has them all. They combine with `|`.
enum class Effect : uint64_t {
  None = 0,

  // Memory. An access through a generic address has the effects of all spaces.
  ReadsGlobal = 1ULL << 0,
  ReadsShared = 1ULL << 1,
  ReadsLocal = 1ULL << 2,
  ReadsParameter = 1ULL << 3,
  ReadsConstant = 1ULL << 4,
  ReadsTensorMemory = 1ULL << 5,
  /// A texture or a surface's description, which do not change under a kernel.
  ReadsTexture = 1ULL << 6,
  WritesGlobal = 1ULL << 7,
  WritesShared = 1ULL << 8,
  WritesLocal = 1ULL << 9,
  WritesParameter = 1ULL << 10,
  WritesTensorMemory = 1ULL << 11,
  /// It tells a cache about an address, and changes no value.
  Prefetches = 1ULL << 12,
  Atomic = 1ULL << 13,
  /// Other threads may watch the access: it is volatile, relaxed or stronger.
  Volatile = 1ULL << 14,
  /// It starts work that ends later, or waits for such work.
  Asynchronous = 1ULL << 15,

  // Other threads.
  /// It orders other accesses.
  Fence = 1ULL << 16,
  /// It, or a load after it, sees what another block, another kernel or the host has written meanwhile.
  Acquires = 1ULL << 17,
  /// It waits for, or signals to, threads of the block or the cluster.
  Barrier = 1ULL << 18,
  /// The lanes of a warp run it together, or its result depends on which do.
  Collective = 1ULL << 19,
  /// It concerns other blocks of the cluster.
  Cluster = 1ULL << 20,

  // Control flow.
  Branches = 1ULL << 21,
  Calls = 1ULL << 22,
  /// It leaves the function, or ends the thread or the kernel.
  Exits = 1ULL << 23,

  // The thread's state.
  ReadsCarry = 1ULL << 24,
  WritesCarry = 1ULL << 25,
  /// It uses state that no other effect names, such as the stack pointer, the scheduler or an event counter.
  OtherState = 1ULL << 26,

  // Special registers, each of which has one of these.
  /// %tid, %laneid and the lane masks.
  ReadsThreadIndex = 1ULL << 27,
  /// %ctaid, and a block's place among clusters.
  ReadsBlockIndex = 1ULL << 28,
  /// %ntid and %nctaid.
  ReadsLaunchSize = 1ULL << 29,
  /// Anything else that is the same throughout a launch, such as %dynamic_smem_size.
  ReadsLaunchState = 1ULL << 30,
  /// Where the hardware has put the thread, as %smid and %warpid tell.
  ReadsPlacement = 1ULL << 31,
  /// A clock or a performance counter.
  ReadsClock = 1ULL << 32,

  // Traits of instructions that are still functions of their operands.
  /// Its result is an approximation, which ptxas would compute differently from constants.
  Approximates = 1ULL << 33,
  /// Floating-point operations that state no rounding, so that ptxas may fuse one of each.
  FusableProduct = 1ULL << 34,
  FusableSum = 1ULL << 35,
  /// It converts an address to or from a generic one, or to another block's.
  ConvertsAddress = 1ULL << 36,
  /// It names the constant space, whose addresses are each module's own.
  NamesConstantSpace = 1ULL << 37,

  // Of whole inline statements.
  /// It reads a carry that it has not set, or leaves one that it has not read.
  SharesCarry = 1ULL << 38,
  /// It declares a register that is still in scope at its end.
  DeclaresRegister = 1ULL << 39,
  /// It declares a global or constant variable.
  DeclaresVariable = 1ULL << 40,
  /// It uses a name that it does not declare, or has a brace whose partner is in another statement.
  NeedsContext = 1ULL << 41,
  /// It is not PTX that the parser takes.
  Unparsed = 1ULL << 42,

  // Groups.
  /// What a generic address reaches.
  Loads = ReadsGlobal | ReadsShared | ReadsLocal | ReadsParameter | ReadsConstant,
  Stores = WritesGlobal | WritesShared | WritesLocal | WritesParameter,
  /// Textures are not among these.
  ReadsMemory = Loads | ReadsTensorMemory,
  WritesMemory = Stores | WritesTensorMemory,
  /// Anything that takes an address.
  TouchesMemory = ReadsMemory | WritesMemory | ReadsTexture | Prefetches,
  ControlFlow = Branches | Calls | Exits,
  UsesCarry = ReadsCarry | WritesCarry,
  ReadsSpecialRegister =
      ReadsThreadIndex | ReadsBlockIndex | ReadsLaunchSize | ReadsLaunchState | ReadsPlacement | ReadsClock,
  Traits = Approximates | FusableProduct | FusableSum | ConvertsAddress | NamesConstantSpace,
  /// All that one instruction can have.
  Anything = SharesCarry - 1,
  All = 2 * Unparsed - 1,
};

constexpr Effect operator|(Effect left, Effect right) {
  return static_cast<Effect>(static_cast<uint64_t>(left) | static_cast<uint64_t>(right));
}

/// A set of effects.
class Effects {
public:
  constexpr Effects(Effect effects = Effect::None) : bits_(static_cast<uint64_t>(effects)) {}

  /// Whether it has at least one of them.
  constexpr bool has(Effects effects) const { return (bits_ & effects.bits_) != 0; }
  /// Whether it has no others.
  constexpr bool hasOnly(Effects effects) const { return without(effects).bits_ == 0; }
  /// Whether the results follow from the operands alone, and nothing else happens.
  constexpr bool isPure() const { return hasOnly(Effect::Traits); }

  constexpr Effects without(Effects effects) const { return static_cast<Effect>(bits_ & ~effects.bits_); }
  constexpr Effects &operator|=(Effects effects) {
    bits_ |= effects.bits_;
    return *this;
  }
  constexpr bool operator==(const Effects &) const = default;

private:
  uint64_t bits_;
};

} // namespace hone::ptx
