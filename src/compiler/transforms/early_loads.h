#pragma once

// A load is made early only if it is read-only, so that nothing changes its bytes while the kernel runs. And
// it is made only if the program would have made it later: the tests that lead there are computed ahead, and
// nothing in the loop can keep a thread from getting that far.

#include "compiler/ir/remarks.h"

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/PassManager.h>

namespace llvm {
class Loop;
} // namespace llvm

namespace hone::transforms {

/// A condition, and the value that it must have.
using Test = std::pair<llvm::Value *, bool>;

/// The loads of one loop that can be made in an earlier trip.
struct EarlyLoads {
  struct Group {
    /// From the outermost, those that lead to the loads' block.
    llvm::SmallVector<Test> tests;
    llvm::SmallVector<llvm::LoadInst *> loads;
  };

  const llvm::Loop *loop;
  llvm::BasicBlock *preheader, *header, *latch;
  llvm::SmallPtrSet<const llvm::BasicBlock *, 16> blocks;
  Test goesOn;
  llvm::SmallVector<Group> groups;
};

/// What a transform can do.
struct Foreseeable {
  /// Whether it can compute a header's phi for any later trip. Without this, it can for the next.
  llvm::function_ref<bool(const llvm::Loop &, llvm::PHINode &)> knowsPhi{};
  llvm::function_ref<bool(llvm::LoadInst &)> takes{};
  unsigned leastTrips;
  /// For the loads of one trip.
  uint64_t maxWords;
};

/// Outer loops come first. Returns why not, if it finds none.
ir::Refusal findEarlyLoads(llvm::Function &kernel, const Foreseeable &foreseeable,
                           llvm::FunctionAnalysisManager &analyses, std::vector<EarlyLoads> &found);

/// Computes a loop's values for one trip, before a given instruction.
class Trip {
public:
  using ValueOfPhi = std::function<llvm::Value *(llvm::PHINode &)>;

  Trip(const EarlyLoads &plan, llvm::Instruction *place, ValueOfPhi valueOfPhi)
      : plan_(plan), place_(place), valueOfPhi_(std::move(valueOfPhi)) {}

  llvm::Value *compute(llvm::Value *value);
  /// Whether the tests hold, and `sofar` unless that is null.
  llvm::Value *passes(llvm::ArrayRef<Test> tests, llvm::Value *sofar);

private:
  const EarlyLoads &plan_;
  llvm::Instruction *place_;
  ValueOfPhi valueOfPhi_;
  llvm::DenseMap<llvm::Value *, llvm::Value *> made_;
};

} // namespace hone::transforms
