#pragma once

#include "compiler/analysis/integer_expansion.h"

#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/PassManager.h>

namespace llvm {
class DominatorTree;
class LoopInfo;
} // namespace llvm

namespace hone::analysis {

/// Finds the domain of each basic block, from the launch's shape and the branches and loops on the way there.
class BlockDomains {
public:
  BlockDomains(llvm::Function &kernel, llvm::FunctionAnalysisManager &analyses, Variables &variables);

  /// The reference is good until the next call.
  const Domain &of(const llvm::BasicBlock &block);

private:
  /// `left predicate right`.
  struct Comparison {
    llvm::CmpInst::Predicate predicate;
    llvm::Value *left, *right;
  };

  void enter(const llvm::BasicBlock &block, Domain &domain);
  void assumeCondition(llvm::Value *condition, bool holds, Domain &domain, unsigned depth = 0);
  void assumeComparison(const Comparison &comparison, Domain &domain);
  void assumeWithin(llvm::Value *value, const llvm::ConstantRange &range, Domain &domain);
  void assumeTripCount(const llvm::Loop &loop, Domain &domain);
  void assumeLatchTest(const llvm::Loop &loop, Domain &domain);
  std::optional<Polynomial> exact(llvm::Value *value, bool isSigned, Domain &domain);
  std::optional<Polynomial> slackOf(const Comparison &comparison, Domain &domain);

  llvm::ScalarEvolution &evolution_;
  const llvm::DominatorTree &dominators_;
  const llvm::LoopInfo &loops_;
  Variables &variables_;
  Domain launch_;
  llvm::DenseMap<const llvm::BasicBlock *, Domain> domains_;
};

} // namespace hone::analysis
