#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Instructions.h>

namespace hone::analysis {

/// Divides a kernel's values into static ones, which follow from the launch and its tables, and dynamic ones.
///
/// A static value may still differ from one path or iteration to the next. The partial evaluator makes a copy
/// of a block for each such state, so a phi counts as static only where something comes of it.
class BindingTimes {
public:
  struct Given {
    /// For an argument, a field of one, or the size of the block or grid: whether the number is known, or the
    /// pointer leads to a table. For a variable: whether it is a table.
    llvm::function_ref<bool(const llvm::Value *)> isKnown;
    /// Whether data may choose among static states, as a jump in an interpreted program does.
    bool followsChoices = true;
  };

  BindingTimes(llvm::Function &kernel, const llvm::LoopInfo &loops, Given given);

  bool isStatic(const llvm::Value *value) const { return !dynamic_.contains(value); }
  /// It is static, and would not be without the contents of a table.
  bool dependsOnTable(const llvm::Value *value) const { return fromTable_.contains(value); }
  /// The address of a static load, or the end of an unrolled loop, depends on it.
  bool controlsUnrolling(const llvm::Value *value) const { return controlling_.contains(value); }
  /// The loop walks through a table, and static values can end it.
  bool unrolls(const llvm::Loop *loop) const { return unrolled_.contains(loop); }
  /// The outermost such loop around the block, or null.
  const llvm::Loop *unrolledNest(const llvm::BasicBlock *block) const;

  /// The static loads, but for the plain reads of an argument's fields.
  llvm::ArrayRef<llvm::LoadInst *> tableLoads() const { return tableLoads_; }

private:
  using Values = llvm::SmallPtrSet<const llvm::Value *, 32>;

  void makeDynamic(const llvm::Value *value);
  void findTableLoads();
  void findUnrolledLoops();
  bool demoteIdleValues();
  void addSources(const llvm::Value *value, Values &sources, bool crossesIterations) const;
  llvm::SmallVector<const llvm::Value *> staticPartsOf(const llvm::BasicBlock &block) const;

  llvm::Function &kernel_;
  const llvm::LoopInfo &loops_;
  const bool followsChoices_;
  Values dynamic_;
  Values fromTable_;
  Values controlling_;
  llvm::SmallPtrSet<const llvm::Loop *, 8> unrolled_;
  llvm::SmallVector<llvm::LoadInst *> tableLoads_;
};

/// A variable whose value the compiler knows.
bool isLiteralTable(const llvm::Value *object);

} // namespace hone::analysis
