#pragma once

namespace llvm {
class Module;
} // namespace llvm

namespace hone::ir {

enum class Unrolling { Usual, Less, More };

// What the passes for tuned forms are told travels in the module.
//   !hone.unrolling   !{!"less"} or !{!"more"}

/// On a load whose value only the next trip needs.
inline constexpr const char *prefetchedName = "hone.prefetched";

void attachUnrolling(llvm::Module &module, Unrolling unrolling);
Unrolling attachedUnrolling(const llvm::Module &module);

/// For a loop whose work is left out of the estimate.
inline constexpr const char *coldLoopName = "hone.loop.cold";

} // namespace hone::ir
