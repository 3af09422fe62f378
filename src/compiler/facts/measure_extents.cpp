// Given    if (i < 100) a[i + 1] = 0  with i from 0 to 127,
// records  that `a` reaches bytes 4 to 404.
//
// It also records what the first step of each walk reaches: threads and blocks 0 and 1, two trips of each
// loop, and a counter's first two numbers. A walk that starts inside an allocation is taken to stay there,
// but an index from an argument or from memory may be the distance to another.

#include "compiler/analysis/affine_accesses.h"
#include "compiler/analysis/value_ranges.h"
#include "compiler/facts/launch_limits.h"
#include "compiler/ir/kernel_facts.h"
#include "compiler/ir/launch_shape.h"
#include "compiler/ir/parameter_fields.h"
#include "compiler/ir/table_facts.h"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/PassManager.h>

using namespace llvm;

namespace hone::facts {
namespace {

class FirstSteps {
public:
  FirstSteps(ScalarEvolution &evolution, analysis::ValueRanges &ranges, Instruction *context, unsigned steps)
      : evolution_(evolution), ranges_(ranges), context_(context), steps_(steps) {}

  ConstantRange offsetOf(Value *pointer, Value *root, unsigned depth = 0) {
    constexpr unsigned width = 64, maxDepth = 4;
    const SCEV *address = evolution_.getSCEV(pointer);
    const auto *base = dyn_cast<SCEVUnknown>(evolution_.getPointerBase(address));
    if (!base)
      return ConstantRange::getFull(width);
    ConstantRange fromBase = rangeOf(evolution_.removePointerBase(address)).sextOrTrunc(width);
    if (base->getValue() == root)
      return fromBase;
    if (depth == maxDepth || !isa<PHINode, SelectInst, AddrSpaceCastInst>(base->getValue()))
      return ConstantRange::getFull(width);
    // A source may be from another path, or another trip.
    FirstSteps earlier(evolution_, ranges_, nullptr, steps_);
    ConstantRange ofBase = ConstantRange::getEmpty(width);
    for (Value *source : cast<Instruction>(base->getValue())->operand_values())
      if (source->getType()->isPointerTy())
        ofBase = ofBase.unionWith(earlier.offsetOf(source, root, depth + 1), ConstantRange::Signed);
    return ofBase.add(fromBase);
  }

private:
  static bool walks(const Value *value) {
    const auto shape = ir::shapeReadOf(value);
    const auto *counter = dyn_cast<AtomicRMWInst>(value);
    return (shape && shape->isIndex) ||
           (counter && is_contained({AtomicRMWInst::Add, AtomicRMWInst::UIncWrap}, counter->getOperation()));
  }

  ConstantRange rangeOf(const SCEV *expression) {
    if (const auto known = known_.find(expression); known != known_.end())
      return known->second;
    const ConstantRange range = compute(expression);
    known_.try_emplace(expression, range);
    return range;
  }

  ConstantRange compute(const SCEV *expression) {
    const unsigned width = evolution_.getTypeSizeInBits(expression->getType());
    const ConstantRange walked = ConstantRange::getNonEmpty(APInt(width, 0), APInt(width, steps_) + 1);
    if (const auto *leaf = dyn_cast<SCEVUnknown>(expression); leaf && leaf->getType()->isIntegerTy())
      return walks(leaf->getValue()) ? walked
             : context_              ? ranges_.at(leaf->getValue(), context_)
                                     : ranges_.anywhere(leaf->getValue());
    if (const auto *loop = dyn_cast<SCEVAddRecExpr>(expression); loop && loop->isAffine())
      return rangeOf(loop->getStart()).add(rangeOf(loop->getOperand(1)).multiply(walked));
    if (const auto *widened = dyn_cast<SCEVZeroExtendExpr>(expression))
      return rangeOf(widened->getOperand()).zeroExtend(width);
    if (const auto *widened = dyn_cast<SCEVSignExtendExpr>(expression))
      return rangeOf(widened->getOperand()).signExtend(width);
    // A small remainder, as in rounding an address down, cycles and does not walk.
    if (const auto *narrowed = dyn_cast<SCEVTruncateExpr>(expression); narrowed && width >= 8)
      return rangeOf(narrowed->getOperand()).truncate(width);
    if (!isa<SCEVAddExpr, SCEVMulExpr>(expression))
      return evolution_.getSignedRange(expression);
    ConstantRange range = rangeOf(expression->operands().front());
    for (const SCEV *operand : expression->operands().drop_front())
      range = isa<SCEVAddExpr>(expression) ? range.add(rangeOf(operand)) : range.multiply(rangeOf(operand));
    return range;
  }

  ScalarEvolution &evolution_;
  analysis::ValueRanges &ranges_;
  /// The access, whose dominating conditions narrow the ranges. Null where those say nothing.
  Instruction *context_;
  unsigned steps_;
  DenseMap<const SCEV *, ConstantRange> known_;
};

/// Widens [begin, end) by accesses of `size` bytes at these offsets.
void widen(int64_t &begin, int64_t &end, const ConstantRange &offsets, uint64_t size) {
  // Far beyond any buffer, and far from overflow when added to an address.
  constexpr int64_t horizon = int64_t{1} << 48;
  const auto isKnown = [&](int64_t offset) {
    return !offsets.isEmptySet() && std::abs(offset / 2) < horizon;
  };
  const int64_t first = offsets.getSignedMin().getSExtValue(), last = offsets.getSignedMax().getSExtValue();
  begin = std::min(begin, isKnown(first) ? first : protocol::Extent::lowest);
  end = std::max(end, size && isKnown(last) ? last + static_cast<int64_t>(size) : protocol::Extent::highest);
}

/// Ranges of single values miss what the tests at a stencil's edges say about sums of them.
ConstantRange testedOffsetsOf(const analysis::AffineAccess &affine, const Value *root) {
  constexpr unsigned width = 64;
  const analysis::Interval range = affine.domain.rangeOf(affine.offset),
                           limits{-analysis::powerOfTwo(62), analysis::powerOfTwo(62)};
  if (affine.base != root || !affine.isExact() || !limits.contains(range) || range.low > range.high)
    return ConstantRange::getFull(width);
  return {APInt(width, static_cast<int64_t>(range.low), true),
          APInt(width, static_cast<int64_t>(range.high) + 1, true)};
}

/// Of a kernel with accesses whose pointers are not known. Later passes may trace one to an argument.
constexpr StringLiteral untracedAttribute = "hone-untraced-accesses";

void include(protocol::Extent &extent, const protocol::Extent &other) {
  if (other.empty())
    return;
  std::vector<protocol::Formula> limits = other.limits;
  if (extent.limits.empty() && !extent.empty())
    limits.clear();
  else if (!limits.empty())
    append_range(limits, extent.limits);
  extent = {std::min(extent.begin, other.begin),
            std::max(extent.end, other.end),
            std::min(extent.firstBegin, other.firstBegin),
            std::max(extent.firstEnd, other.firstEnd),
            std::move(limits),
            std::min(extent.limitBegin, other.limitBegin)};
}

} // namespace

bool measureExtents(Function &function, FunctionAnalysisManager &analyses) {
  Module &module = *function.getParent();
  const std::map<protocol::Place, protocol::Extent> earlier = ir::attachedExtents(module);
  if (!ir::isKernel(function) || (!earlier.empty() && !function.hasFnAttribute(untracedAttribute)))
    return false;
  const analysis::KernelMemory &memory = analysis::get<analysis::KernelMemory>(function, analyses);
  if (any_of(memory.accesses, [](const analysis::MemoryAccess &access) {
        return access.mayBeAnywhere && !isa<GlobalVariable>(getUnderlyingObjectAggressive(access.pointer));
      }))
    function.addFnAttr(untracedAttribute);
  analysis::ValueRanges ranges(function, analyses);
  std::map<protocol::Place, protocol::Extent> extents;
  std::map<protocol::Place, SmallVector<const analysis::MemoryAccess *>> accesses;
  const protocol::Extent none{protocol::Extent::highest, protocol::Extent::lowest, protocol::Extent::highest,
                              protocol::Extent::lowest};
  for (const auto &[place, known] : ir::attachedFacts(module))
    if (known.overlapChecked())
      extents[place] = none;

  for (const auto &[position, access] : enumerate(memory.accesses))
    for (const auto &[root, place] : access.roots)
      if (!access.instruction->hasMetadata(ir::speculativeName)) {
        protocol::Extent &extent = extents.try_emplace(place, none).first->second;
        accesses[place].push_back(&access);
        const auto after = [&](unsigned steps) {
          return FirstSteps(analyses.getResult<ScalarEvolutionAnalysis>(function), ranges, access.instruction,
                            steps)
              .offsetOf(access.pointer, root);
        };
        ConstantRange first = after(1), all = ranges.offsetAt(access.pointer, root, access.instruction);
        if (all.getSignedMin().isNegative()) {
          const ConstantRange tested = testedOffsetsOf(
              analysis::get<analysis::AffineAccesses>(function, analyses).accesses[position], root);
          all = all.intersectWith(tested, ConstantRange::Signed);
          // The tests may rule out all of the first steps.
          if (const ConstantRange kept = first.intersectWith(tested, ConstantRange::Signed);
              !kept.isEmptySet())
            first = kept;
        }
        widen(extent.begin, extent.end, all, access.size);
        widen(extent.firstBegin, extent.firstEnd, first, access.size);
        // A walk back from the pointer may start at the end of one buffer, and so at the start of the next.
        if (first.getSignedMin().isNegative() && first.getSignedMin().slt(after(0).getSignedMin()))
          extent.firstBegin = protocol::Extent::lowest;
      }
  for (auto &[place, extent] : extents)
    addLaunchLimits(accesses[place], extent, analyses);
  // What has been done since rests on the first.
  for (const auto &[place, extent] : earlier)
    include(extents.try_emplace(place, none).first->second, extent);
  ir::attachExtents(module, extents);
  return false;
}

} // namespace hone::facts
