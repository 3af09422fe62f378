#pragma once

#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>

namespace hone::tables {

/// An unrolled search: the blocks that run only if its mark returns true. It may assume whatever is made a
/// condition of that, as the search's generic form runs otherwise.
class SearchRegion {
public:
  explicit SearchRegion(llvm::CallInst &mark);

  llvm::BasicBlock &entry() const { return *blocks_.front(); }
  /// Each comes after its dominators.
  llvm::ArrayRef<llvm::BasicBlock *> blocks() const { return blocks_; }
  llvm::CallInst &mark() const { return mark_; }

  /// Whether the value is known before the search starts.
  bool isGiven(const llvm::Value *value) const;
  /// `condition` must stand before the mark.
  void require(llvm::Value *condition) const;

private:
  llvm::CallInst &mark_;
  llvm::DominatorTree dominators_;
  llvm::SmallVector<llvm::BasicBlock *> blocks_;
};

/// An integer as `extension(base + step)`, the form that unrolling gives to `i + j`.
struct Stepped {
  /// Steps that are no further apart wrap at most once. Values narrower than 32 bits have none.
  static constexpr int64_t maxSpread = 1 << 24;

  /// Null for a constant.
  llvm::Value *base = nullptr;
  llvm::Type *type = nullptr;
  /// SExt, ZExt, or BitCast for none.
  llvm::Instruction::CastOps extension = llvm::Instruction::BitCast;

  auto operator<=>(const Stepped &) const = default;

  /// Also gives the step. It does not look into what the region is given.
  static std::pair<Stepped, int64_t> split(llvm::Value *value, const SearchRegion &region);
  llvm::Value *createAt(llvm::IRBuilderBase &builder, int64_t step) const;
  /// Whether the value grows as the step does from `low` to `high`, with no wrap before the extension.
  llvm::Value *createRisesEvenly(llvm::IRBuilderBase &builder, int64_t low, int64_t high) const;
};

/// Settles the tests of the form `i + 3 < size` once, by requiring the strictest of each kind.
void assumeBounds(const SearchRegion &region);

} // namespace hone::tables
