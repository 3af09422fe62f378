#pragma once

#include <llvm/IR/Instructions.h>

namespace llvm {
class Loop;
} // namespace llvm

namespace hone::optimize {

/// `do { ...; i += step; } while (i < bound)`, with a step that only the launch fixes, as in a loop over the
/// grid. Its count would take a division, which costs as much as the single trip that it often makes.
struct StridedLoop {
  llvm::Loop *loop;
  llvm::PHINode *counter;
  llvm::Value *step, *bound;
  /// The counter or its extension is compared with the bound by this.
  llvm::CmpInst::Predicate continuesIf;
  llvm::CastInst *extension;

  /// The loop must be simplified and in LCSSA form.
  static std::optional<StridedLoop> match(llvm::Loop &loop);

  /// Puts a loop before it whose trips each do `count` of its own, for as long as so many are left. Both
  /// have its attributes. No analysis of the function holds afterwards.
  void addRounds(unsigned count) const;
};

} // namespace hone::optimize
