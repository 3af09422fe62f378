#include "compiler/analysis/independence.h"

#include "compiler/analysis/atomics.h"
#include "compiler/analysis/conflicts.h"
#include "compiler/analysis/printing.h"
#include "compiler/ir/launch_plan.h"

using namespace llvm;

namespace hone::analysis {
namespace {

/// The pairs of accesses to one buffer that are compared, which bounds the time.
constexpr size_t maxProofs = 10000;
constexpr StringLiteral sameWork = "threads that differ in an index it never reads do the same work";

/// Whether the second adds nothing to a proof about the first, as the load of `a[i] += 1` does to its store.
bool repeats(const AffineAccess &first, const AffineAccess &second) {
  return first.access.plain && second.access.plain && first.access.writes && !second.access.writes &&
         first.access.pointer == second.access.pointer && first.access.size == second.access.size &&
         first.access.instruction->getParent() == second.access.instruction->getParent();
}

Obstacle explainConflict(const AffineAccess &write, const AffineAccess &other) {
  const Instruction *culprit = other.access.instruction;
  if (!write.hasFixedBase() || !other.hasFixedBase())
    return {write.hasFixedBase() ? culprit : write.access.instruction,
            "a pointer that it loads or chooses may lead to what another thread writes",
            "pass each buffer as a parameter, and index it"};
  if (!haveSameBase(write, other))
    return {culprit, "a buffer that it writes may overlap another", "pass buffers that are apart"};
  if (!write.isExact() || !other.isExact())
    return {culprit, "an index may wrap around to what another thread writes",
            "compute the index in 64 bits"};
  if (other.access.writes)
    return {culprit, "two threads may write the same address",
            "compute the address from the thread's indices, and test each against its bound"};
  return {culprit, "a thread may read what another writes", "write the results to another buffer"};
}

/// Why threads may touch what others write. If they can only by differing along axes that the kernel never
/// reads, those go to `unreadAxes`.
Obstacle findConflict(Function &kernel, FunctionAnalysisManager &analyses, Axes &unreadAxes) {
  const AffineAccesses &all = get<AffineAccesses>(kernel, analyses);
  const ir::KnownFacts facts = ir::attachedFacts(*kernel.getParent());
  SmallVector<const AffineAccess *> writes, reads;
  for (const AffineAccess &affine : all.accesses)
    if (!isOutOfReach(affine.access))
      (affine.access.writes ? writes : reads).push_back(&affine);
  if (const Instruction *read = get<KernelMemory>(kernel, analyses).opaqueRead; read && !writes.empty())
    return {read, "a call may read what another thread writes",
            "let the function be inlined, or read in C++"};
  erase_if(reads, [&](const AffineAccess *read) {
    return any_of(writes, [&](const AffineAccess *write) { return repeats(*write, *read); });
  });

  ConflictFinder finder(all.variables);
  Obstacle alongUnread;
  Axes open;
  size_t proofs = 0;
  for (const auto [position, write] : enumerate(writes))
    for (const AffineAccess *other : concat<const AffineAccess *>(drop_begin(writes, position), reads)) {
      if (commute(*write->access.instruction, *other->access.instruction) ||
          areInDifferentObjects(*write, *other, facts))
        continue;
      if (++proofs > maxProofs)
        return {other->access.instruction, "it has too many accesses to compare", "unroll its loops less"};
      const Axes axes = finder.axesOfConflict(*write, *other);
      if (!haveSameBase(*write, *other) || (axes & all.variables.axesRead()).any())
        return explainConflict(*write, *other);
      if (axes.any() && !alongUnread)
        alongUnread = {other->access.instruction, sameWork, "launch it with the size 1 along those axes"};
      open |= axes;
    }
  unreadAxes = open;
  return alongUnread;
}

} // namespace

Independence analyzeIndependence(Function &kernel, FunctionAnalysisManager &analyses) {
  using enum Independence::Level;
  const ThreadRelations &relations = get<ThreadRelations>(kernel, analyses);
  Independence result{.level = Nothing, .againstMergingWarps = relations.againstMergingWarps()};
  const auto reach = [&](Independence::Level level, const Obstacle &obstacle) {
    result.obstacle = obstacle;
    if (!obstacle)
      result.level = level;
    return !obstacle;
  };
  if (reach(BlocksWhole, relations.againstMovingBlocks()) &&
      reach(WarpsWhole, relations.againstLeavingBlock())) {
    const Obstacle tie = relations.againstChangingLanes();
    reach(FreeMapping, tie ? tie : findConflict(kernel, analyses, result.freeIfFlat));
  }
  return result;
}

ir::Refusal requireNoConflicts(Function &kernel, FunctionAnalysisManager &analyses) {
  Axes axes;
  if (const Obstacle conflict = findConflict(kernel, analyses, axes); axes.none())
    return conflict;
  const protocol::LaunchShape shape = ir::launchShapeOf(kernel);
  for (unsigned axis = 0; axis < axisCount; ++axis)
    if (axes[axis])
      ir::addPrecondition(*kernel.getParent(),
                          {isEqual((axis < 3 ? shape.block : shape.grid)[axis % 3], 1), sameWork.str()});
  return {};
}

void print(raw_ostream &out, const Independence &independence) {
  constexpr const char *levels[] = {"nothing", "blocks whole", "warps whole", "free mapping"};
  out << "  level: " << levels[to_underlying(independence.levelIfFlat(Axes().set()))];
  for (unsigned axis = 0; axis < axisCount; ++axis)
    if (independence.freeIfFlat[axis])
      out << (axis < 3 ? ", if blockDim." : ", if gridDim.") << "xyz"[axis % 3] << " is 1";
  out << "\n";
  if (independence.freeIfFlat.none())
    printLine(out, independence.obstacle.reason, independence.obstacle.culprit);
  printLine(out, "no merging of warps, as " + independence.againstMergingWarps.reason,
            independence.againstMergingWarps.culprit);
}

} // namespace hone::analysis
