#include "compiler/analysis/block_domains.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace hone::analysis {
namespace {

/// How far `left` is from breaking a comparison such as `left < right`, which holds if that is not negative.
Polynomial slack(CmpInst::Predicate predicate, const Polynomial &left, const Polynomial &right) {
  const bool rises = ICmpInst::isLT(predicate) || ICmpInst::isLE(predicate);
  return (rises ? right - left : left - right) - (CmpInst::isStrictPredicate(predicate) ? 1 : 0);
}

} // namespace

BlockDomains::BlockDomains(Function &kernel, FunctionAnalysisManager &analyses, Variables &variables)
    : evolution_(analyses.getResult<ScalarEvolutionAnalysis>(kernel)),
      dominators_(analyses.getResult<DominatorTreeAnalysis>(kernel)),
      loops_(analyses.getResult<LoopAnalysis>(kernel)), variables_(variables) {
  for (unsigned axis = 0; axis < axisCount; ++axis)
    if (variables.axesRead()[axis] && variables.sizesRead()[axis])
      launch_.assumeNonNegative(slack(CmpInst::ICMP_SLT, variables.index(axis), variables.size(axis)));
}

const Domain &BlockDomains::of(const BasicBlock &block) {
  SmallVector<const BasicBlock *> path;
  const DomTreeNode *node = dominators_.getNode(&block);
  if (!node)
    return launch_;
  for (; node && !domains_.contains(node->getBlock()); node = node->getIDom())
    path.push_back(node->getBlock());
  Domain domain = node ? domains_.at(node->getBlock()) : launch_;
  for (const BasicBlock *next : reverse(path)) {
    enter(*next, domain);
    domains_[next] = domain;
  }
  return domains_.at(&block);
}

/// Turns the domain of the block's immediate dominator into its own.
void BlockDomains::enter(const BasicBlock &block, Domain &domain) {
  const DomTreeNode *above = dominators_.getNode(&block)->getIDom();
  const auto *branch = above ? dyn_cast<BranchInst>(above->getBlock()->getTerminator()) : nullptr;
  if (branch && branch->isConditional())
    for (const unsigned edge : {0, 1})
      if (dominators_.dominates(BasicBlockEdge(branch->getParent(), branch->getSuccessor(edge)), &block))
        assumeCondition(branch->getCondition(), edge == 0, domain);
  if (loops_.isLoopHeader(&block)) {
    assumeTripCount(*loops_.getLoopFor(&block), domain);
    assumeLatchTest(*loops_.getLoopFor(&block), domain);
  }
}

void BlockDomains::assumeCondition(Value *condition, bool holds, Domain &domain, unsigned depth) {
  constexpr unsigned maxDepth = 8;
  if (depth == maxDepth)
    return;
  Value *left = nullptr, *right = nullptr;
  if (match(condition, m_Not(m_Value(left)))) {
    assumeCondition(left, !holds, domain, depth + 1);
  } else if (holds ? match(condition, m_LogicalAnd(m_Value(left), m_Value(right)))
                   : match(condition, m_LogicalOr(m_Value(left), m_Value(right)))) {
    assumeCondition(left, holds, domain, depth + 1);
    assumeCondition(right, holds, domain, depth + 1);
  } else if (auto *test = dyn_cast<ICmpInst>(condition);
             test && test->getOperand(0)->getType()->isIntegerTy()) {
    assumeComparison({holds ? test->getPredicate() : test->getInversePredicate(), test->getOperand(0),
                      test->getOperand(1)},
                     domain);
  }
}

void BlockDomains::assumeComparison(const Comparison &comparison, Domain &domain) {
  const auto &[predicate, left, right] = comparison;
  if (const auto *constant = dyn_cast<ConstantInt>(right)) {
    assumeWithin(left, ConstantRange::makeExactICmpRegion(predicate, constant->getValue()), domain);
  } else if (predicate == CmpInst::ICMP_EQ) {
    assumeComparison({CmpInst::ICMP_SLE, left, right}, domain);
    assumeComparison({CmpInst::ICMP_SGE, left, right}, domain);
  } else if (predicate == CmpInst::ICMP_UGT || predicate == CmpInst::ICMP_UGE) {
    assumeComparison({CmpInst::getSwappedPredicate(predicate), right, left}, domain);
  } else if (predicate != CmpInst::ICMP_NE) {
    // LLVM writes `0 <= x && x < n` as one unsigned comparison.
    if (CmpInst::isUnsigned(predicate))
      if (const auto limit = exact(right, true, domain); limit && domain.rangeOf(*limit).low >= 0)
        if (const auto number = exact(left, true, domain))
          domain.assumeNonNegative(*number);
    if (const std::optional<Polynomial> room = slackOf(comparison, domain))
      domain.assumeNonNegative(*room);
  }
}

void BlockDomains::assumeWithin(Value *value, const ConstantRange &range, Domain &domain) {
  if (range.isEmptySet() || range.isFullSet())
    return;
  // LLVM writes `x < 64 && y < 64` as `(x | y) < 64`.
  if (Value *left = nullptr, *right = nullptr; range.getLower().isZero() &&
                                               match(value, m_Or(m_Value(left), m_Value(right))) &&
                                               !match(value, m_DisjointOr(m_Value(), m_Value()))) {
    assumeWithin(left, range, domain);
    assumeWithin(right, range, domain);
  }
  const unsigned width = range.getBitWidth();
  for (const bool isSigned : {true, false}) {
    if (isSigned ? range.isSignWrappedSet() : range.isWrappedSet())
      continue;
    const std::optional<Polynomial> number = exact(value, isSigned, domain);
    if (!number)
      continue;
    const Interval known = domain.roughRangeOf(*number);
    const Integer low(isSigned ? range.getSignedMin() : range.getUnsignedMin().zext(width + 1)),
        high(isSigned ? range.getSignedMax() : range.getUnsignedMax().zext(width + 1));
    if (low > known.low || low == high)
      domain.assumeNonNegative(*number - low);
    if (high < known.high || low == high)
      domain.assumeNonNegative(high - *number);
  }
}

void BlockDomains::assumeTripCount(const Loop &loop, Domain &domain) {
  const SCEV *last = evolution_.getSymbolicMaxBackedgeTakenCount(&loop);
  if (isa<SCEVCouldNotCompute, SCEVConstant>(last))
    return;
  if (const auto number = IntegerExpansion(evolution_, variables_, domain).exact(last, false))
    domain.assumeNonNegative(*number - variables_.counter(loop));
}

/// The body of `for (i = first; i < n; i += step)` has lost its test to the end of the trip before. Shows by
/// induction that it holds: on entry, and, if it does in one trip, in the next.
void BlockDomains::assumeLatchTest(const Loop &loop, Domain &domain) {
  ICmpInst *test = loop.getLatchCmpInst();
  if (!test || test->isEquality() || !test->getOperand(0)->getType()->isIntegerTy())
    return;
  const Instruction *branch = loop.getLoopLatch()->getTerminator();
  if (branch->getSuccessor(0) == branch->getSuccessor(1))
    return;
  const Comparison goesOn{branch->getSuccessor(0) == loop.getHeader() ? test->getPredicate()
                                                                      : test->getInversePredicate(),
                          test->getOperand(0), test->getOperand(1)};

  // A guess at what the test means, which overlooks any wrap.
  Domain scratch = domain;
  IntegerExpansion expansion(evolution_, variables_, scratch);
  const Polynomial left = expansion.congruent(evolution_.getSCEV(goesOn.left)).polynomial;
  const Polynomial next =
      slack(goesOn.predicate, left, expansion.congruent(evolution_.getSCEV(goesOn.right)).polynomial);
  if (next.mentions([&](const Variable &variable) {
        return variable.loop ? !variable.loop->contains(&loop)
                             : variable.value && !evolution_.isLoopInvariant(variable.value, &loop);
      }))
    return;
  const Variable &trip = variables_.counter(loop);
  if (domain.rangeOf(next.substitute(trip, -1)).low < 0)
    return;
  const Polynomial hypothesis = next.substitute(trip, Polynomial(trip) - 1);
  scratch = domain;
  scratch.assumeNonNegative(hypothesis);
  if (slackOf(goesOn, scratch) == next)
    domain.assumeNonNegative(hypothesis);
}

/// For an operand of a test that a branch has taken, which therefore is not poison.
std::optional<Polynomial> BlockDomains::exact(Value *value, bool isSigned, Domain &domain) {
  IntegerExpansion expansion(evolution_, variables_, domain);
  if (std::optional<Polynomial> number = expansion.exact(evolution_.getSCEV(value), isSigned))
    return number;
  // ScalarEvolution often drops the flag of a counter's step.
  if (Value *left = nullptr, *right = nullptr;
      isSigned && match(value, m_NSWAdd(m_Value(left), m_Value(right))))
    if (const auto first = expansion.exact(evolution_.getSCEV(left), true))
      if (const auto second = expansion.exact(evolution_.getSCEV(right), true))
        return *first + *second;
  return std::nullopt;
}

std::optional<Polynomial> BlockDomains::slackOf(const Comparison &comparison, Domain &domain) {
  const bool isSigned = CmpInst::isSigned(comparison.predicate);
  const std::optional<Polynomial> left = exact(comparison.left, isSigned, domain),
                                  right = exact(comparison.right, isSigned, domain);
  return left && right ? std::optional(slack(comparison.predicate, *left, *right)) : std::nullopt;
}

} // namespace hone::analysis
