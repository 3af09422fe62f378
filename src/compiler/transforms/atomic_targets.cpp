#include "compiler/transforms/atomic_targets.h"

#include "compiler/analysis/atomics.h"
#include "compiler/analysis/conflicts.h"
#include "compiler/analysis/kernel_writes.h"
#include "compiler/analysis/thread_dependence.h"
#include "compiler/ir/address_spaces.h"
#include "compiler/ir/inline_ptx.h"
#include "compiler/schedule/rules.h"
#include "compiler/transforms/block_code.h"

#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

using namespace llvm;

namespace hone::transforms {
namespace {

using analysis::AffineAccess, analysis::Variable;

/// With this much, blocks of 256 threads still fill a multiprocessor.
constexpr uint64_t maxCopyBytes = 24 << 10;
/// For a table whose indices have no bound. The rest of it stays in global memory.
constexpr uint64_t windowBytes = 16 << 10;
constexpr size_t maxCopies = 16, maxPairs = 100000;

std::optional<Wrapping> wrappingOf(AtomicRMWInst &atomic) {
  return is_contained({AtomicRMWInst::UIncWrap, AtomicRMWInst::UDecWrap}, atomic.getOperation()) &&
                 atomic.getType()->isIntegerTy(32) && analysis::commute(atomic, atomic)
             ? std::optional(Wrapping{atomic.getOperation(), atomic.getValOperand()})
             : std::nullopt;
}

class TargetFinder {
public:
  TargetFinder(Function &kernel, FunctionAnalysisManager &analyses)
      : kernel_(kernel), analyses_(analyses), all_(analysis::get<analysis::AffineAccesses>(kernel, analyses)),
        relations_(analysis::get<analysis::ThreadRelations>(kernel, analyses)),
        loops_(analyses.getResult<LoopAnalysis>(kernel)), facts_(ir::attachedFacts(*kernel.getParent())),
        freeBytes_(std::min(freeSharedBytes(kernel), maxCopyBytes)) {}

  AtomicTargets run() && {
    ir::Refusal refusal = protocol::Remark{"it has no atomic whose result is unused", "", "leave it out"};
    size_t pairs = 0;
    for (const AffineAccess &access : all_.accesses) {
      auto *atomic = dyn_cast<AtomicRMWInst>(access.access.instruction);
      if (!atomic || !isPlainAtomic(*atomic) || pairs > maxPairs)
        continue;
      pairs += all_.accesses.size();
      const std::optional<Reduction> reduction =
          wrappingOf(*atomic) ? Reduction{AtomicRMWInst::Add, Type::getInt64Ty(kernel_.getContext())}
                              : Reduction::of(*atomic);
      if (!reduction && analysis::isFloatingPointSum(*atomic))
        refusal = analysis::orderOfSums(*atomic);
      if (!reduction)
        continue;
      if (const analysis::Obstacle waiting = againstDelay())
        return {.refusal = waiting};
      refusal = ir::refuse(*atomic, "its atomics have addresses of their own, or it uses those otherwise too",
                           "keep what it sums in a buffer of its own");
      AtomicTarget target{atomic, *reduction, nullptr, copyFor(access, *reduction)};
      if (!wrappingOf(*atomic) && (!target.copy || !found_.copies[*target.copy].isCell)) {
        target.loop = loopAround(access);
        target.mayCombineLanes = mayCombineLanes(access, target.copy.has_value());
      }
      if (target.copy || target.loop || target.mayCombineLanes)
        found_.targets.push_back(target);
    }
    found_.refusal = found_.targets.empty() ? refusal : ir::Refusal();
    return std::move(found_);
  }

private:
  /// A thread that waits, in this kernel or for its progress, must see each atomic in time.
  analysis::Obstacle againstDelay() const {
    const auto &memory = analysis::get<analysis::KernelMemory>(kernel_, analyses_);
    if (const Instruction *call = memory.opaqueRead ? memory.opaqueRead : memory.opaqueWrite)
      return {call, "a call or inline PTX may touch what the atomics do",
              "let the function be inlined, or write in C++"};
    return relations_.waitsForOthers ? relations_.againstMovingBlocks() : relations_.againstMergingWarps();
  }

  /// Whether it makes no difference which of the two comes first.
  bool areUnrelated(const AffineAccess &atomic, const AffineAccess &other) const {
    const Instruction &instruction = *other.access.instruction;
    if (analysis::commute(*atomic.access.instruction, instruction) ||
        instruction.hasMetadata(LLVMContext::MD_invariant_load) ||
        analysis::areInDifferentObjects(atomic, other, facts_))
      return true;
    if (atomic.hasFixedBase() && other.hasFixedBase() &&
        (isOutOfReach(atomic.access) != isOutOfReach(other.access) || isa<AllocaInst>(other.base)))
      return true;
    if (!haveSameBase(atomic, other) || !atomic.isExact() || !other.isExact() || other.access.size == 0)
      return false;
    const analysis::Interval one = atomic.domain.rangeOf(atomic.offset),
                             two = other.domain.rangeOf(other.offset);
    return one.high + static_cast<int64_t>(atomic.access.size) <= two.low ||
           two.high + static_cast<int64_t>(other.access.size) <= one.low;
  }

  const Loop *loopAround(const AffineAccess &atomic) const {
    const Loop *outermost = nullptr;
    for (const Loop *loop = loops_.getLoopFor(atomic.access.instruction->getParent());
         loop && loop->isLoopSimplifyForm() && loop->getUniqueExitBlock() &&
         loop->isLoopInvariant(atomic.access.pointer);
         loop = loop->getParentLoop()) {
      if (any_of(loop->blocks(),
                 [](const BasicBlock *block) { return any_of(*block, analysis::isCollective); }) ||
          any_of(all_.accesses, [&](const AffineAccess &other) {
            return loop->contains(other.access.instruction) && !areUnrelated(atomic, other);
          }))
        break;
      outermost = loop;
    }
    return outermost;
  }

  bool mayCombineLanes(const AffineAccess &atomic, bool hasCopy) const {
    const Type &type = *atomic.access.instruction->getType();
    const bool isIrregular = !atomic.isAffine();
    // Shared memory has an instruction of its own only for these, and takes a lane's turn quickly.
    if (type.isIntegerTy(32) && (hasCopy || isOutOfReach(atomic.access)))
      return false;
    const auto follows = [&](unsigned axis) {
      return atomic.offset.mentions(
          [&](const Variable &variable) { return &variable == &all_.variables.index(axis); });
    };
    return !follows(0) && (isIrregular || !type.isIntegerTy() || follows(1) || follows(2));
  }

  /// The elements that the atomic may update, where those are few or only its data decides them.
  std::optional<PrivateCopy> elementsOf(const AffineAccess &atomic, const Reduction &reduction) const {
    const auto size = static_cast<int64_t>(atomic.access.size);
    if (isOutOfReach(atomic.access) || !atomic.hasFixedBase())
      return std::nullopt;
    if (const auto offset = atomic.offset.asConstant(); offset && atomic.isExact())
      return PrivateCopy{reduction, atomic.base,  static_cast<int64_t>(*offset),
                         1,         std::nullopt, /*isCell=*/true};
    if (analysis::isSameForLaunch(atomic.access.pointer))
      return PrivateCopy{reduction, atomic.access.pointer, 0, 1, std::nullopt, /*isCell=*/true};
    if (any_of(atomic.offset.terms(),
               [&](const analysis::Term &term) { return term.coefficient % size != 0; }))
      return std::nullopt;
    const analysis::Interval range = atomic.domain.rangeOf(atomic.offset);
    if (atomic.isExact() && range.low <= range.high &&
        range.high - range.low < static_cast<int64_t>(maxCopyBytes) && abs(range.low) < INT32_MAX) {
      const int64_t first = divideFloorSigned(static_cast<int64_t>(range.low), size);
      return PrivateCopy{reduction, atomic.base, first * size,
                         static_cast<uint64_t>(static_cast<int64_t>(range.high) / size - first + 1)};
    }
    const bool followsThreads = atomic.offset.mentions([](const Variable &variable) {
      return variable.kind == Variable::Kind::Index && variable.number >= schedule::firstGridAxis;
    });
    if (followsThreads)
      return std::nullopt;
    PrivateCopy window{reduction, atomic.base, 0, windowBytes / size};
    if (atomic.access.roots.size() == 1)
      window.limit =
          protocol::Formula(protocol::Formula::Kind::BytesLeft, atomic.access.roots.front().second);
    return window;
  }

  /// Whether the atomic may wait until its block ends. Only an access that may follow it in its own thread,
  /// or behind a barrier, was certain to see it.
  bool mayWaitFor(const AffineAccess &atomic, PrivateCopy &copy) const {
    const auto isChecked = [&](const analysis::MemoryAccess &access) {
      return !access.mayBeAnywhere && analysis::groupsOf(access, facts_);
    };
    for (const AffineAccess &other : all_.accesses) {
      if (areUnrelated(atomic, other) ||
          !isPotentiallyReachable(atomic.access.instruction, other.access.instruction, nullptr,
                                  &analyses_.getResult<DominatorTreeAnalysis>(kernel_), &loops_))
        continue;
      if (copy.isCell || copy.offset < 0 || !isChecked(atomic.access) || !isChecked(other.access))
        return false;
      const protocol::Place &place = atomic.access.roots.front().second;
      if (is_contained(make_second_range(other.access.roots), place))
        return false;
      copy.limit = protocol::Formula(protocol::Formula::Kind::BytesApart, place);
    }
    return true;
  }

  std::optional<size_t> copyFor(const AffineAccess &atomic, const Reduction &reduction) {
    std::optional<PrivateCopy> copy = elementsOf(atomic, reduction);
    const std::optional<Wrapping> wrapping = wrappingOf(*cast<AtomicRMWInst>(atomic.access.instruction));
    if (!copy || (wrapping && !copy->isCell) || !mayWaitFor(atomic, *copy))
      return std::nullopt;
    copy->wrapping = wrapping;
    if (!againstBarriers_)
      againstBarriers_ = againstNewBarriers(kernel_, analyses_);
    if (*againstBarriers_)
      return std::nullopt;
    const auto *known = find_if(found_.copies, [&](const PrivateCopy &other) {
      return std::tie(other.reduction, other.base, other.offset, other.elements, other.limit,
                      other.wrapping) ==
             std::tie(reduction, copy->base, copy->offset, copy->elements, copy->limit, wrapping);
    });
    if (known != found_.copies.end())
      return known - found_.copies.begin();
    const uint64_t bytes = alignTo(copy->elements * atomic.access.size, 16);
    if (found_.copies.size() == maxCopies || bytes > freeBytes_)
      return std::nullopt;
    freeBytes_ -= bytes;
    found_.copies.push_back(*copy);
    return found_.copies.size() - 1;
  }

  Function &kernel_;
  FunctionAnalysisManager &analyses_;
  const analysis::AffineAccesses &all_;
  const analysis::ThreadRelations &relations_;
  const LoopInfo &loops_;
  const ir::KnownFacts facts_;
  uint64_t freeBytes_;
  std::optional<analysis::Obstacle> againstBarriers_;
  AtomicTargets found_;
};

} // namespace

AtomicTargets findAtomicTargets(Function &kernel, FunctionAnalysisManager &analyses) {
  return TargetFinder(kernel, analyses).run();
}

analysis::Obstacle againstNewBarriers(Function &kernel, FunctionAnalysisManager &analyses) {
  const auto &relations = analysis::get<analysis::ThreadRelations>(kernel, analyses);
  for (const analysis::Obstacle &obstacle :
       {relations.againstMovingBlocks(), relations.againstMergingWarps()})
    if (obstacle)
      return obstacle;
  for (Function *function : analysis::reachableFunctions(kernel))
    for (const Instruction &instruction : instructions(function))
      if (ir::inlinePtxMatches(instruction, Regex("(^|[^[:alnum:]_])(exit|ret)[[:space:]]*;")) ||
          (function != &kernel &&
           (analysis::isBarrier(instruction) || analysis::isWarpCollective(instruction))) ||
          (isa<IntrinsicInst>(instruction) &&
           cast<IntrinsicInst>(instruction).getIntrinsicID() == Intrinsic::nvvm_exit))
        return {&instruction, "a thread may end, or meet others, in a call or inline PTX",
                "let the function be inlined, and return in C++"};
  return relations.barrier || relations.warpCollective ? schedule::Rules(kernel, analyses).divergentMeeting()
                                                       : analysis::Obstacle();
}

} // namespace hone::transforms
