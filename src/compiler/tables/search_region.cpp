#include "compiler/tables/search_region.h"

#include "compiler/ir/parameter_fields.h"

#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <map>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace hone::tables {
namespace {

BranchInst &branchOf(CallInst &mark) { return *cast<BranchInst>(mark.getParent()->getTerminator()); }

/// A byte of the input that was loaded ahead of the loop is compared with many constants too.
bool mayBeData(const Value *value, unsigned depth = 0) {
  constexpr unsigned maxDepth = 4;
  if (isa<CastInst, BinaryOperator, SelectInst>(value) && depth < maxDepth)
    return any_of(cast<Instruction>(value)->operand_values(),
                  [&](const Value *operand) { return mayBeData(operand, depth + 1); });
  return isa<LoadInst>(value) && !ir::placeOf(value);
}

/// Comparisons of one stepped value with one limit.
struct BoundsTests {
  Stepped index;
  Value *limit;
  /// Read as `index < limit` or `index <= limit`.
  CmpInst::Predicate within;
  int64_t low = INT64_MAX;
  int64_t high = INT64_MIN;
  /// With the answer that each gives when the index is within the limit.
  SmallVector<std::pair<ICmpInst *, bool>> tests;
};

} // namespace

SearchRegion::SearchRegion(CallInst &mark) : mark_(mark) {
  BasicBlock *entry = SplitBlockPredecessors(branchOf(mark).getSuccessor(0), mark.getParent(), "");
  dominators_.recalculate(*mark.getFunction());
  dominators_.getDescendants(entry, blocks_);
}

bool SearchRegion::isGiven(const Value *value) const {
  return !value || dominators_.dominates(value, &mark_);
}

void SearchRegion::require(Value *condition) const {
  BranchInst &branch = branchOf(mark_);
  IRBuilder<> builder(&branch);
  branch.setCondition(builder.CreateAnd(branch.getCondition(), builder.CreateFreeze(condition)));
}

std::pair<Stepped, int64_t> Stepped::split(Value *value, const SearchRegion &region) {
  Stepped form{.type = value->getType()};
  if (isa<SExtInst, ZExtInst>(value) && !region.isGiven(value)) {
    form.extension = cast<CastInst>(value)->getOpcode();
    value = cast<CastInst>(value)->getOperand(0);
  }
  const auto isSmall = [&](const APInt &number) {
    return number.getBitWidth() >= 32 && number.isSignedIntN(24);
  };
  int64_t step = 0;
  const APInt *addend = nullptr;
  for (Value *rest = nullptr; !region.isGiven(value) &&
                              (match(value, m_c_Add(m_Value(rest), m_APInt(addend))) ||
                               match(value, m_DisjointOr(m_Value(rest), m_APInt(addend)))) &&
                              isSmall(*addend);) {
    step += addend->getSExtValue();
    value = rest;
  }
  if (match(value, m_APInt(addend)) && isSmall(*addend) && form.extension == Instruction::BitCast)
    return {form, step + addend->getSExtValue()};
  form.base = value;
  return {form, step};
}

Value *Stepped::createAt(IRBuilderBase &builder, int64_t step) const {
  Value *sum = ConstantInt::getSigned(base ? base->getType() : type, step, /*ImplicitTrunc=*/true);
  return builder.CreateCast(extension, base ? builder.CreateAdd(base, sum) : sum, type);
}

Value *Stepped::createRisesEvenly(IRBuilderBase &builder, int64_t low, int64_t high) const {
  if (extension == Instruction::BitCast)
    return builder.getTrue();
  const Stepped narrow{base, base->getType()};
  return builder.CreateICmp(extension == Instruction::SExt ? CmpInst::ICMP_SLE : CmpInst::ICMP_ULE,
                            narrow.createAt(builder, low), narrow.createAt(builder, high));
}

void assumeBounds(const SearchRegion &region) {
  // `i < 5` is listed twice, as either side may be the one that steps.
  std::map<std::tuple<Stepped, Value *, CmpInst::Predicate>, size_t> positions;
  SmallVector<BoundsTests, 4> kinds;
  for (BasicBlock *block : region.blocks())
    for (Instruction &instruction : *block) {
      auto *test = dyn_cast<ICmpInst>(&instruction);
      if (!test || !test->getOperand(0)->getType()->isIntegerTy())
        continue;
      for (const unsigned side : {0, 1}) {
        const auto [index, step] = Stepped::split(test->getOperand(side), region);
        Value *limit = test->getOperand(1 - side);
        if (!region.isGiven(index.base) || !region.isGiven(limit))
          continue;
        CmpInst::Predicate read = side == 0 ? test->getPredicate() : test->getSwappedPredicate();
        // LLVM rewrites `i + j < size` as `j != size - i`.
        if (test->isEquality() && mayBeData(limit))
          continue;
        if (test->isEquality())
          read = read == CmpInst::ICMP_NE ? CmpInst::ICMP_ULT : CmpInst::ICMP_UGE;
        const bool holds = ICmpInst::isLT(read) || ICmpInst::isLE(read);
        const CmpInst::Predicate within = holds ? read : CmpInst::getInversePredicate(read);
        const auto [position, isNew] = positions.try_emplace({index, limit, within}, kinds.size());
        BoundsTests &kind =
            isNew ? kinds.emplace_back(BoundsTests{.index = index, .limit = limit, .within = within})
                  : kinds[position->second];
        kind.low = std::min(kind.low, step);
        kind.high = std::max(kind.high, step);
        kind.tests.emplace_back(test, holds);
      }
    }

  IRBuilder<> builder(&region.mark());
  for (const auto &[index, limit, within, low, high, tests] : kinds) {
    if (low == high || high - low > Stepped::maxSpread)
      continue;
    Value *highest = index.createAt(builder, high);
    region.require(builder.CreateICmp(within, highest, limit));
    region.require(index.createRisesEvenly(builder, low, high));
    region.require(
        builder.CreateICmp(CmpInst::getNonStrictPredicate(within), index.createAt(builder, low), highest));
    for (const auto &[test, holds] : tests)
      test->replaceAllUsesWith(builder.getInt1(holds));
  }
}

} // namespace hone::tables
