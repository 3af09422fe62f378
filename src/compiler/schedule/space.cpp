#include "compiler/schedule/space.h"

#include "compiler/analysis/affine_accesses.h"
#include "compiler/analysis/thread_relations.h"
#include "compiler/ir/kernel_facts.h"
#include "compiler/ir/launch_plan.h"

using namespace llvm;

namespace hone::schedule {
namespace {

/// Lowers `used` to the indices that may write global memory. Threads that work together all count.
void findUsed(Space &space, Function &kernel, FunctionAnalysisManager &analyses) {
  const auto &relations = analysis::get<analysis::ThreadRelations>(kernel, analyses);
  const auto mayStop = [](const Function *function) {
    return any_of(instructions(function), IsaPred<UnreachableInst>) || function->getName() == "__assertfail";
  };
  if (relations.againstReordering() || any_of(analysis::reachableFunctions(kernel), mayStop))
    return;
  const auto &all = analysis::get<analysis::AffineAccesses>(kernel, analyses);
  for (unsigned axis = relations.againstLeavingWarp() ? firstGridAxis : 0; axis < axisCount; ++axis) {
    analysis::Integer last(0);
    for (const analysis::AffineAccess &affine : all.accesses)
      if (affine.access.writes && !analysis::isOutOfReach(affine.access))
        last = std::max(last, affine.domain.rangeOf(all.variables.index(axis)).high);
    if (last + 1 < static_cast<int64_t>(space.sizes[axis]))
      space.used[axis] = static_cast<int64_t>(last) + 1;
  }
}

} // namespace

Space spaceOf(Function &kernel, FunctionAnalysisManager &analyses) {
  const protocol::TypicalLaunch launch = ir::attachedLaunch(*kernel.getParent());
  Space space{.dynamicSharedBytes = launch.dynamicSharedBytes};
  copy(concat<const unsigned>(launch.block, launch.grid), space.sizes.begin());
  space.used = space.sizes;
  for (const auto &[place, known] : ir::attachedFacts(*kernel.getParent()))
    if (place.source != protocol::Place::Source::Parameter &&
        known.fact.kind == protocol::Fact::Kind::Equals) {
      const unsigned axis = analysis::axisOf(place);
      space.used[axis] = space.sizes[axis] = known.fact.value;
      space.isFixed.set(axis);
    }
  findUsed(space, kernel, analyses);
  return space;
}

} // namespace hone::schedule
