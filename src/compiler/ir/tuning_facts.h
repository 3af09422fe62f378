#pragma once

#include <cstdint>

namespace llvm {
class Instruction;
class Module;
} // namespace llvm

namespace hone::ir {

enum class Unrolling { Usual, Less, More };

// What the passes for tuned forms are told travels in the module.
//   !hone.unrolling   !{!"less"} or !{!"more"}

/// On a load whose value only the next trip needs.
inline constexpr const char *prefetchedName = "hone.prefetched";

/// For a load whose value goes straight to a ring of so many trips in shared memory.
void attachStages(llvm::Instruction &load, unsigned stages);
/// 0 for any other instruction.
unsigned attachedStages(const llvm::Instruction &instruction);

void attachUnrolling(llvm::Module &module, Unrolling unrolling);
Unrolling attachedUnrolling(const llvm::Module &module);

/// The trips that a loop is expected to make, where they cannot be counted.
inline constexpr const char *tripsName = "hone.loop.trips";
/// For a loop in which the launch's blocks share so many of the program's.
inline constexpr const char *blocksInTurnName = "hone.loop.blocks";
/// Gives one of those two to the loop of this latch.
void attachCount(llvm::Instruction &latch, const char *name, uint64_t count);

/// For a loop whose work is left out of the estimate.
inline constexpr const char *coldLoopName = "hone.loop.cold";

} // namespace hone::ir
