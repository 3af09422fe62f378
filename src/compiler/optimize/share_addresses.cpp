// Before:  load a[sext(%y * %n + %x)]; load a[sext(%y * %n + %x + 1)]; load a[sext((%y + 1) * %n + %x)]
// After:   %p = &a[sext(%y * %n + %x)]; load %p; load %p + 4; load %p + sext(%n) * 4
//
// An access adds a constant to its address for free, and one instruction adds a multiple of a 32-bit value.
// LLVM's passes find such distances only through arithmetic that still carries its no-overflow flags.
// address_terms.h says why none are needed here.

#include "compiler/analysis/address_terms.h"
#include "compiler/analysis/thread_dependence.h"
#include "compiler/analysis/value_ranges.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/PassManager.h>
#include <llvm/Support/DebugCounter.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

DEBUG_COUNTER(ShareCounter, "hone-share-address", "Gates each rewritten address");

namespace hone::optimize {
namespace {

/// The width of the offset in a machine instruction.
constexpr unsigned offsetBits = 24;
/// How many earlier accesses are tried for a distance that is not constant.
constexpr size_t maxCandidates = 24;

struct Access {
  Instruction *instruction;
  analysis::Address address;
};

/// An address as the anchor's + multiple * product + constant.
struct Rewrite {
  Instruction *access;
  Instruction *anchor;
  int64_t constant;
  analysis::Product product = {};
  int64_t multiple = 0;
};

class Planner {
public:
  Planner(Function &function, FunctionAnalysisManager &analyses, const analysis::AddressTerms &terms)
      : dominators_(analyses.getResult<DominatorTreeAnalysis>(function)),
        loops_(analyses.getResult<LoopAnalysis>(function)), terms_(terms) {}

  std::optional<Rewrite> plan(const Access &access) {
    const auto [group, isNew] =
        byTerms_.try_emplace({access.address.base, access.address.terms}, anchors_.size());
    SmallVector<Access, 1> &alike = isNew ? anchors_.emplace_back() : anchors_[group->second];
    for (const Access &anchor : alike)
      if (reaches(anchor, access))
        return Rewrite{access.instruction, anchor.instruction,
                       access.address.constant - anchor.address.constant};
    alike.push_back(access);

    // The latest anchor is best: the earlier ones can then give up their registers.
    std::vector<Access> &earlier = byBase_[access.address.base];
    std::optional<Rewrite> rewrite;
    for (const Access &anchor : reverse(ArrayRef(earlier).take_back(maxCandidates)))
      if (!rewrite && reaches(anchor, access))
        rewrite = stepFrom(anchor, access);
    earlier.push_back(access);
    return rewrite;
  }

  /// The anchors, in groups that differ only by constants.
  const std::vector<SmallVector<Access, 1>> &anchors() const { return anchors_; }

private:
  bool reaches(const Access &anchor, const Access &access) const {
    const Loop *loop = loops_.getLoopFor(anchor.instruction->getParent());
    return isInt<offsetBits>(uint64_t(access.address.constant) - anchor.address.constant) &&
           (!loop || loop->contains(access.instruction)) &&
           dominators_.dominates(anchor.instruction, access.instruction);
  }

  /// Whether the product is a single value, or can be computed once for the launch or the loop.
  bool isCheap(const analysis::Product &product, const Instruction &access) const {
    const Loop *loop = loops_.getLoopFor(access.getParent());
    return product.factors.size() == 1 ||
           all_of(terms_.factorsOf(product), [&](const analysis::AddressTerms::Factor &factor) {
             return analysis::isSameForLaunch(factor.value) || (loop && loop->isLoopInvariant(factor.value));
           });
  }

  std::optional<Rewrite> stepFrom(const Access &anchor, const Access &access) const {
    analysis::Sum distance = access.address.terms;
    analysis::addMultiple(distance, anchor.address.terms, -1);
    if (distance.size() != 1 || access.address.terms.size() < 2)
      return std::nullopt;
    const auto &[product, multiple] = *distance.begin();
    // A distance of one value, in elements, is right even modulo 2^32. A multiple of it need not be.
    const bool isOneStep = multiple == access.address.unit || -multiple == access.address.unit;
    if ((!isOneStep && terms_.mayHaveWrapped(product)) || !isInt<offsetBits>(multiple) ||
        !isCheap(product, *access.instruction))
      return std::nullopt;
    return Rewrite{access.instruction, anchor.instruction, access.address.constant - anchor.address.constant,
                   product, static_cast<int64_t>(multiple)};
  }

  const DominatorTree &dominators_;
  const LoopInfo &loops_;
  const analysis::AddressTerms &terms_;
  std::vector<SmallVector<Access, 1>> anchors_;
  std::map<std::pair<Value *, analysis::Sum>, size_t> byTerms_;
  DenseMap<Value *, std::vector<Access>> byBase_;
};

void apply(const Rewrite &rewrite, const analysis::AddressTerms &terms) {
  IRBuilder<> builder(rewrite.access);
  Value *pointer = analysis::addressOperand(*rewrite.anchor)->get();
  int64_t constant = rewrite.constant;
  if (rewrite.multiple != 0) {
    // The anchor's own constant stays last, where it is free.
    APInt offset(rewrite.access->getDataLayout().getIndexTypeSizeInBits(pointer->getType()), 0);
    while (auto *step = dyn_cast<GetElementPtrInst>(pointer)) {
      if (!step->hasAllConstantIndices())
        break;
      step->accumulateConstantOffset(rewrite.access->getDataLayout(), offset);
      pointer = step->getPointerOperand();
    }
    constant += offset.getSExtValue();
    pointer = analysis::AddressTerms::advance(builder, pointer, terms.factorsOf(rewrite.product),
                                              rewrite.product.isNarrow, rewrite.multiple);
  }
  analysis::addressOperand(*rewrite.access)
      ->set(constant ? analysis::AddressTerms::advance(builder, pointer, {}, false, constant) : pointer);
}

/// Computes the common part of 32-bit addresses once, before all the branches that use it. Arithmetic on such
/// addresses is exact for any values.
void shareAcrossBranches(ArrayRef<Access> alike, const analysis::AddressTerms &terms,
                         DominatorTree &dominators, SmallVectorImpl<WeakTrackingVH> &unused) {
  const analysis::Address &address = alike.front().address;
  Instruction *place = alike.front().instruction;
  if (alike.size() < 3 || place->getDataLayout().getIndexTypeSizeInBits(address.base->getType()) != 32)
    return;
  for (const Access &access : alike)
    place = dominators.findNearestCommonDominator(place, access.instruction);
  IRBuilder<> builder(place);
  Value *pointer = address.base;
  for (const auto &[product, multiple] : address.terms)
    pointer = analysis::AddressTerms::advance(builder, pointer, terms.factorsOf(product), product.isNarrow,
                                              static_cast<int64_t>(multiple));
  for (const Access &access : alike) {
    builder.SetInsertPoint(access.instruction);
    unused.push_back(analysis::addressOperand(*access.instruction)->get());
    analysis::addressOperand(*access.instruction)
        ->set(analysis::AddressTerms::advance(builder, pointer, {}, false, access.address.constant));
  }
}

} // namespace

bool shareAddresses(Function &function, FunctionAnalysisManager &analyses) {
  analysis::ValueRanges ranges(function, analyses);
  analysis::AddressTerms terms(ranges);
  Planner planner(function, analyses, terms);
  SmallVector<Rewrite> rewrites;
  for (DomTreeNode *node : depth_first(analyses.getResult<DominatorTreeAnalysis>(function).getRootNode()))
    for (Instruction &instruction : *node->getBlock())
      if (analysis::addressOperand(instruction))
        if (const Access access{&instruction, terms.decompose(instruction)}; !access.address.terms.empty())
          if (auto rewrite = planner.plan(access); rewrite && DebugCounter::shouldExecute(ShareCounter))
            rewrites.push_back(std::move(*rewrite));

  SmallVector<WeakTrackingVH> unused;
  for (const auto &alike : planner.anchors())
    shareAcrossBranches(alike, terms, analyses.getResult<DominatorTreeAnalysis>(function), unused);
  for (const Rewrite &rewrite : rewrites) {
    unused.push_back(analysis::addressOperand(*rewrite.access)->get());
    apply(rewrite, terms);
  }
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(unused);
  return !unused.empty();
}

} // namespace hone::optimize
