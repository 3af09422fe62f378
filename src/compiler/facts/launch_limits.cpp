// Given    for (i = first; i < n; i += stride) a[i] = 0  with n left dynamic,
// finds    that `a` ends at 4 * n, provided that n + stride fits an int.
//
// Tensors in a pool are neighbours, so only such a bound tells them apart. Each bound is on a value's bits as
// an unsigned number, which no wrapping sum or product can exceed.

#include "compiler/facts/launch_limits.h"

#include "compiler/ir/kernel_facts.h"
#include "compiler/ir/launch_shape.h"
#include "compiler/ir/parameter_fields.h"
#include "compiler/ir/sealed.h"
#include "support/error.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace hone::facts {
namespace {

using protocol::Formula;
using Bound = std::optional<Formula>;

/// The runtime evaluates the formulas, so these bound its work too.
constexpr unsigned maxSteps = 128;
constexpr size_t maxLimits = 8;

/// `value < limit`, `value <= limit` or `value != limit`.
struct Comparison {
  Value *value, *limit;
  ICmpInst::Predicate predicate;
};
using Comparisons = SmallVector<Comparison>;

void addComparisons(Value *condition, bool holds, Comparisons &known) {
  Value *left = nullptr, *right = nullptr;
  if (holds ? match(condition, m_LogicalAnd(m_Value(left), m_Value(right)))
            : match(condition, m_LogicalOr(m_Value(left), m_Value(right)))) {
    addComparisons(left, holds, known);
    addComparisons(right, holds, known);
  } else if (const auto *test = dyn_cast<ICmpInst>(condition)) {
    const ICmpInst::Predicate predicate = holds ? test->getPredicate() : test->getInversePredicate();
    if (ICmpInst::isGT(predicate) || ICmpInst::isGE(predicate))
      known.push_back({test->getOperand(1), test->getOperand(0), ICmpInst::getSwappedPredicate(predicate)});
    else if (predicate != ICmpInst::ICMP_EQ)
      known.push_back({test->getOperand(0), test->getOperand(1), predicate});
  }
}

Formula maximum(const Formula &left, const Formula &right) { return left + (right - left); }

class Limiter {
public:
  Limiter(Instruction &access, FunctionAnalysisManager &analyses)
      : facts_(ir::attachedFacts(*access.getModule())), layout_(access.getDataLayout()),
        loops_(analyses.getResult<LoopAnalysis>(*access.getFunction())),
        evolution_(analyses.getResult<ScalarEvolutionAnalysis>(*access.getFunction())) {
    const DominatorTree &tree = analyses.getResult<DominatorTreeAnalysis>(*access.getFunction());
    for (const DomTreeNode *node = tree.getNode(access.getParent()); node; node = node->getIDom())
      if (const auto *branch = dyn_cast<BranchInst>(node->getBlock()->getTerminator());
          branch && branch->isConditional())
        for (const unsigned arm : {0, 1})
          if (tree.dominates({node->getBlock(), branch->getSuccessor(arm)}, access.getParent()))
            addComparisons(branch->getCondition(), arm == 0, known_);
  }

  /// The most that the pointer's indices add to its root. What constants add goes to `constant`.
  Bound offsetOf(Value *pointer, int64_t &constant) {
    constexpr unsigned width = 64;
    Formula sum;
    for (pointer = pointer->stripPointerCasts(); !ir::placeOf(pointer);) {
      auto *step = dyn_cast<GEPOperator>(pointer);
      SmallMapVector<Value *, APInt, 4> terms;
      APInt offset(width, 0);
      if (!step || !step->collectOffset(layout_, width, terms, offset) || !offset.isSignedIntN(32))
        return std::nullopt;
      constant += offset.getSExtValue();
      for (const auto &[index, scale] : terms) {
        const Bound bound = ofSigned(index);
        if (!bound)
          return std::nullopt;
        sum = sum + *bound * scale.getZExtValue();
      }
      pointer = step->getPointerOperand()->stripPointerCasts();
    }
    return sum + (1 - conditions_) * UINT64_MAX;
  }

private:
  Formula requireNoSign(const Formula &bound, const Value *value) {
    conditions_ = conditions_ * isAtMost(bound, maxIntN(value->getType()->getIntegerBitWidth()));
    return bound;
  }

  /// For a use that takes it as a signed number.
  Bound ofSigned(Value *value) {
    const Bound bound = of(value);
    return bound ? Bound(requireNoSign(*bound, value)) : bound;
  }

  Bound valueAt(const protocol::Place &place) const {
    const auto known = facts_.find(place);
    if (known == facts_.end())
      return std::nullopt;
    const protocol::Fact &fact = known->second.fact;
    return fact.kind == protocol::Fact::Kind::Equals ? Formula(fact.value)
                                                     : Formula(Formula::Kind::Value, place);
  }

  /// For a constant, or what the launch says.
  Bound exactly(Value *value) const {
    if (const auto *constant = dyn_cast<ConstantInt>(value))
      return constant->getZExtValue();
    if (const auto shape = ir::shapeReadOf(value))
      return shape->isIndex ? std::nullopt : valueAt(shape->place);
    const auto place = ir::placeOf(value);
    return place ? valueAt(*place) : std::nullopt;
  }

  Bound below(const Comparison &test) {
    const Bound limit = of(test.limit);
    return limit && !ICmpInst::isLE(test.predicate) ? *limit - 1 : limit;
  }

  Bound of(Value *value) {
    if (++steps_ > maxSteps || !value->getType()->isIntegerTy() ||
        value->getType()->getIntegerBitWidth() > 64)
      return std::nullopt;
    if (Bound exact = exactly(value))
      return exact;
    Bound bound = computed(value);
    for (const Comparison &test : known_) {
      const bool isSigned = ICmpInst::isSigned(test.predicate);
      if (test.value != value || test.predicate == ICmpInst::ICMP_NE || (isSigned && !bound))
        continue;
      if (const Bound limit = below(test))
        bound = !bound ? *limit : minimum(isSigned ? requireNoSign(*bound, value) : *bound, *limit);
    }
    return bound;
  }

  Bound computed(Value *value) {
    if (const auto shape = ir::shapeReadOf(value)) {
      const Bound size = valueAt(shape->place);
      return size ? *size - 1 : size;
    }
    auto *instruction = dyn_cast<Instruction>(value);
    if (!instruction)
      return std::nullopt;
    if (auto *counter = dyn_cast<PHINode>(value))
      return ofCounter(*counter);
    if (isa<ZExtInst, TruncInst, SExtInst>(value))
      return isa<SExtInst>(value) ? ofSigned(instruction->getOperand(0)) : of(instruction->getOperand(0));
    if (isa<SelectInst, MinMaxIntrinsic>(value))
      return ofChoice(*instruction);
    const auto sealed = ir::Sealed::match(value);
    if (!isa<BinaryOperator>(value) && !(sealed && sealed->isIntegerDivision()))
      return std::nullopt;
    return ofOperation(sealed ? sealed->opcode() : instruction->getOpcode(), instruction->getOperand(0),
                       instruction->getOperand(1));
  }

  Bound ofChoice(Instruction &choice) {
    const auto *extreme = dyn_cast<MinMaxIntrinsic>(&choice);
    const auto arm = [&](unsigned index) {
      Value *operand = choice.getOperand(index + !extreme);
      return extreme && extreme->isSigned() ? ofSigned(operand) : of(operand);
    };
    const Bound first = arm(0), second = arm(1);
    if (!first || !second)
      return std::nullopt;
    return extreme && extreme->isMin() ? minimum(*first, *second) : maximum(*first, *second);
  }

  /// Whether a test shows that the value is at least this, if it has no sign.
  bool isAtLeast(const Value *value, uint64_t least) const {
    return any_of(known_, [&](const Comparison &test) {
      if (test.predicate == ICmpInst::ICMP_NE)
        return test.value == value && least == 1 && match(test.limit, m_Zero());
      const auto *below = dyn_cast<ConstantInt>(test.value);
      return test.limit == value && below && !below->isNegative() &&
             below->getZExtValue() + ICmpInst::isLT(test.predicate) >= least;
    });
  }

  Bound ofOperation(unsigned opcode, Value *first, Value *second) {
    const bool isSigned =
        opcode == Instruction::SDiv || opcode == Instruction::SRem || opcode == Instruction::AShr;
    const Bound left = isSigned ? ofSigned(first) : of(first);
    const auto *constant = dyn_cast<ConstantInt>(second);
    if (opcode == Instruction::And && constant)
      return left ? minimum(*left, constant->getZExtValue()) : constant->getZExtValue();
    if (!left)
      return std::nullopt;
    if (opcode == Instruction::Add && constant && constant->isNegative()) {
      const uint64_t less = (-constant->getValue()).getZExtValue();
      return isAtLeast(first, less) ? Bound(requireNoSign(*left, first) - less) : std::nullopt;
    }
    if (Instruction::isShift(opcode) && constant && constant->getZExtValue() < 64) {
      const uint64_t factor = uint64_t{1} << constant->getZExtValue();
      return opcode == Instruction::Shl ? *left * factor : requireNoSign(*left, first) / factor;
    }
    if (const Bound divisor = Instruction::isIntDivRem(opcode) ? exactly(second) : std::nullopt) {
      conditions_ = conditions_ * isAtMost(1, requireNoSign(*divisor, second));
      return opcode == Instruction::UDiv || opcode == Instruction::SDiv
                 ? requireNoSign(*left, first) / *divisor
                 : minimum(*left, *divisor - 1);
    }
    const Bound right = is_contained({Instruction::Add, Instruction::Or, Instruction::Mul}, opcode)
                            ? of(second)
                            : std::nullopt;
    return !right ? right : opcode == Instruction::Mul ? *left * *right : *left + *right;
  }

  /// For a counter whose loop goes on while the next value is below a limit.
  Bound ofCounter(PHINode &counter) {
    const Loop *loop = loops_.getLoopFor(counter.getParent());
    BinaryOperator *next = nullptr;
    Value *start = nullptr, *step = nullptr;
    if (!loop || loop->getHeader() != counter.getParent() || !loop->getLoopLatch() ||
        !matchSimpleRecurrence(&counter, next, start, step) || next->getOpcode() != Instruction::Add ||
        !loop->isLoopInvariant(step) || counter.getIncomingValueForBlock(loop->getLoopLatch()) != next)
      return std::nullopt;
    Comparisons again;
    if (const auto *branch = dyn_cast<BranchInst>(loop->getLoopLatch()->getTerminator());
        branch && branch->isConditional() && loop->isLoopExiting(branch->getParent()))
      addComparisons(branch->getCondition(), branch->getSuccessor(0) == loop->getHeader(), again);
    const auto *test = find_if(
        again, [&](const Comparison &one) { return one.value == next && loop->isLoopInvariant(one.limit); });
    if (test == again.end() ||
        (test->predicate == ICmpInst::ICMP_NE && !countsUpTo(*loop, start, step, test->limit)))
      return std::nullopt;
    const Bound first = of(start), stride = of(step), last = below(*test);
    if (!first || !stride || !last)
      return std::nullopt;
    Formula bound = maximum(*first, *last);
    if (ICmpInst::isSigned(test->predicate))
      requireNoSign(bound + *stride, &counter);
    return bound;
  }

  bool countsUpTo(const Loop &loop, Value *start, Value *step, Value *limit) const {
    return match(step, m_One()) &&
           evolution_.isLoopEntryGuardedByCond(&loop, ICmpInst::ICMP_ULT, evolution_.getSCEV(start),
                                               evolution_.getSCEV(limit));
  }

  const ir::KnownFacts facts_;
  const DataLayout &layout_;
  const LoopInfo &loops_;
  ScalarEvolution &evolution_;
  /// What holds on every way to the access.
  Comparisons known_;
  /// 1 for a launch that the bounds hold for, else 0.
  Formula conditions_ = 1;
  unsigned steps_ = 0;
};

} // namespace

void addLaunchLimits(ArrayRef<const analysis::MemoryAccess *> accesses, protocol::Extent &extent,
                     FunctionAnalysisManager &analyses) {
  // The accesses of an unrolled loop differ only in their constants.
  SmallVector<std::pair<Formula, int64_t>> ends;
  int64_t begin = 0;
  try {
    for (const analysis::MemoryAccess *access : accesses) {
      int64_t constant = 0;
      const Bound offset = Limiter(*access->instruction, analyses).offsetOf(access->pointer, constant);
      if (!offset || access->size == 0)
        return;
      auto *end = find_if(ends, [&](const auto &known) { return known.first == *offset; });
      if (end == ends.end() && ends.size() == maxLimits)
        return;
      if (end == ends.end())
        end = &ends.emplace_back(*offset, 0);
      end->second = std::max(end->second, constant + static_cast<int64_t>(access->size));
      begin = std::min(begin, constant);
    }
  } catch (const Error &) {
    // A formula is nested too deeply.
    return;
  }
  extent.limitBegin = begin;
  for (const auto &[offset, constant] : ends)
    extent.limits.push_back(offset + constant);
}

} // namespace hone::facts
