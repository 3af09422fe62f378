#include "compiler/schedule/rules.h"

#include "compiler/analysis/memory_accesses.h"
#include "compiler/ir/inline_ptx.h"
#include "compiler/schedule/space.h"

#include <fmt/format.h>

using namespace llvm;

namespace hone::schedule {
namespace {

using analysis::Obstacle;
using Level = analysis::Independence::Level;

constexpr uint64_t maxThreads = 1024, maxMembers = 64, maxInstructions = 8192;

bool usesCarry(const Instruction &instruction) {
  return ir::inlinePtxEffects(instruction).has(ptx::Effect::SharesCarry);
}

Obstacle findObstacleToMembers(Function &kernel) {
  for (Function *function : analysis::reachableFunctions(kernel))
    for (Instruction &instruction : instructions(function)) {
      if (function != &kernel &&
          (analysis::isBarrier(instruction) || analysis::isWarpCollective(instruction)))
        return {&instruction, "a function that it calls has a barrier or a collective",
                "let the function be inlined"};
      using enum ptx::Effect;
      if (function == &kernel && ir::inlinePtxEffects(instruction)
                                     .has(DeclaresRegister | DeclaresVariable | NeedsContext | OtherState))
        return {&instruction, "its inline PTX keeps a register or other state between statements",
                "put those statements into one"};
      if (const auto *array = dyn_cast<AllocaInst>(&instruction); array && !array->isStaticAlloca())
        return {&instruction, "it calls alloca", "use an array of a fixed size"};
    }
  const bool hasShared = !sharedVariablesOf(*kernel.getParent()).empty();
  const auto mustBeInStep = [&](const Instruction &instruction) {
    return analysis::isBarrier(instruction) || (hasShared && isa<StoreInst>(instruction));
  };
  for (BasicBlock &block : kernel)
    if (const auto chain = carryChainOf(block);
        !chain.empty() &&
        (ir::inlinePtxEffects(*chain.begin()).has(ptx::Effect::ReadsCarry) || any_of(chain, mustBeInStep)))
      return {&*chain.begin(), "its inline PTX keeps the carry flag across a branch, a barrier or a store",
              "add in 64 or 128 bits instead"};
  return {};
}

Obstacle findObstacleToWarps(Function &kernel) {
  for (Instruction &instruction : instructions(kernel))
    if (analysis::isBarrier(instruction) && !instruction.getType()->isVoidTy())
      return {&instruction, "a barrier counts or combines its threads' conditions",
              "use __syncthreads and shared memory"};
  return {};
}

Obstacle findObstacleToBlocks(Function &kernel) {
  for (Function *function : analysis::reachableFunctions(kernel))
    for (Instruction &instruction : instructions(function))
      if (function != &kernel && any_of(instruction.operand_values(), analysis::namesSharedMemory))
        return {&instruction, "a function that it calls has shared memory", "let the function be inlined"};
  return {};
}

analysis::Axes flatAxesOf(const Space &space) {
  analysis::Axes flat;
  for (unsigned axis = 0; axis < axisCount; ++axis)
    flat[axis] = space.sizes[axis] == 1;
  return flat;
}

} // namespace

iterator_range<BasicBlock::iterator> carryChainOf(BasicBlock &block) {
  const auto first = find_if(block, usesCarry);
  return {first, first == block.end() ? first : std::next(find_if(reverse(block), usesCarry)->getIterator())};
}

Rules::Rules(Function &kernel, FunctionAnalysisManager &analyses)
    : kernel_(kernel), relations_(analysis::get<analysis::ThreadRelations>(kernel, analyses)),
      independence_(analysis::get<analysis::Independence>(kernel, analyses)),
      space_(spaceOf(kernel, analyses)),
      isFree_(independence_.levelIfFlat(flatAxesOf(space_)) == Level::FreeMapping),
      variation_(kernel, analyses, /*keepsConvergence=*/!isFree_),
      againstMembers_(findObstacleToMembers(kernel)), againstWarps_(findObstacleToWarps(kernel)),
      againstBlocks_(findObstacleToBlocks(kernel)) {}

ir::Refusal Rules::refuse(const Schedule &schedule) {
  if (independence_.level == Level::Nothing)
    return independence_.obstacle;
  if (const Obstacle order = relations_.againstAnotherOrder(schedule.keepsOrder(space_)))
    return order;

  if (ir::Refusal refusal = refuseShape(schedule))
    return refusal;
  if ((independence_.level < Level::WarpsWhole && !schedule.keepsBlocks(space_)) ||
      (!isFree_ && !schedule.keepsWarps(space_)))
    return independence_.obstacle;
  return schedule.members() > 1 ? refuseMerging(schedule) : ir::Refusal();
}

ir::Refusal Rules::refuseShape(const Schedule &schedule) const {
  constexpr const char *smaller = "take a smaller factor";
  if (schedule == Schedule(space_, {}))
    return protocol::Remark{"it changes nothing", "", "leave it out"};
  for (const auto [axis, map] : enumerate(schedule.axes)) {
    const bool isOfGrid = axis >= firstGridAxis;
    if (map.tile() * map.near / (isOfGrid ? 1 : map.threads) > map.extent)
      return protocol::Remark{fmt::format("the {} has the size {} along {}", isOfGrid ? "grid" : "block",
                                          map.extent, "xyz"[axis % firstGridAxis]),
                              "", smaller};
  }
  if (schedule.threads() > maxThreads)
    return protocol::Remark{fmt::format("a block would have {} threads", schedule.threads()), "", smaller};
  if (schedule.members() > maxMembers)
    return protocol::Remark{fmt::format("a thread works for at most {}", maxMembers), "", smaller};
  return {};
}

ir::Refusal Rules::refuseMerging(const Schedule &schedule) {
  const Members members = membersOf(schedule);
  for (const Obstacle &obstacle :
       {relations_.againstMergingWarps(), againstMembers_, members.ofBlocks() ? againstBlocks_ : Obstacle(),
        members.ofBlocks() != members.all() ? againstWarps_ : Obstacle()})
    if (obstacle)
      return obstacle;
  for (size_t factor = 0; factor < members.factors().size(); ++factor)
    if (const Instruction *branch = members.shapes(factor).tangle())
      return ir::refuse(*branch, "its threads may part where the control flow is not nested",
                        "do without goto");
  if (ir::Refusal refusal = refuseTurns(schedule, members))
    return refusal;
  if (const auto [fixed, dynamic] = sharedBytesOf(members);
      members.ofBlocks() && fixed + dynamic > maxSharedBytes)
    return protocol::Remark{fmt::format("a block would have {} bytes of shared memory", fixed + dynamic), "",
                            "take a smaller factor"};
  if (sizeOf(members) > maxInstructions)
    return protocol::Remark{"the code would be too large", "", "take a smaller factor"};
  return {};
}

/// Members that take turns each come to the barriers and collectives on their way. A thread that skipped one
/// would meet the others in the wrong turn.
ir::Refusal Rules::refuseTurns(const Schedule &schedule, const Members &members) {
  bool meetsInTurns = any_of(seq(axisCount), [&](unsigned axis) { return overhangs(schedule, axis); });
  for (const Members::Split &split : members.splits()) {
    if (split.region->barrier && (split.factors & ~members.ofBlocks()))
      return ir::refuse(*split.region->barrier, "a thread's index decides whether it comes to a barrier",
                        "let all threads of a block come to each");
    meetsInTurns |= split.region->barrier || split.region->collective;
  }
  if (!meetsInTurns || !(relations_.barrier || relations_.warpCollective))
    return {};
  return divergentMeeting();
}

Obstacle Rules::divergentMeeting() {
  if (!divergentMeeting_)
    divergentMeeting_ = findDivergentMeeting();
  return *divergentMeeting_;
}

Obstacle Rules::findDivergentMeeting() {
  for (const auto &[group, meeting] : {std::pair{Group::ofBlock(), &Region::barrier},
                                       std::pair{Group::ofWarp(space_), &Region::collective}}) {
    const Shapes shapes = variation_.shapesIn(group);
    const Instruction *culprit = shapes.tangle();
    for (BasicBlock &block : kernel_)
      for (const auto &[region, within] : shapes.divergent())
        culprit = !culprit && region->split == &block ? region->*meeting : culprit;
    if (culprit)
      return {culprit, "only some threads may come to a barrier or a collective",
              "let all threads of a block come to each barrier, and all of a warp to each collective"};
  }
  return {};
}

bool Rules::overhangs(const Schedule &schedule, unsigned axis) const {
  const AxisMap &map = schedule.axes[axis];
  return axis < firstGridAxis || space_.isFixed[axis] ? map.covered() > space_.sizes[axis]
                                                      : map.tile() * map.near > 1;
}

uint64_t Rules::dynamicSharedPitch() const {
  // Each copy starts in the first bank.
  Align alignment(128);
  for (const GlobalVariable *variable : sharedVariablesOf(*kernel_.getParent()))
    alignment =
        variable->isDeclaration() ? std::max(alignment, variable->getAlign().valueOrOne()) : alignment;
  return alignTo(space_.dynamicSharedBytes, alignment);
}

Rules::SharedBytes Rules::sharedBytesOf(const Members &members) const {
  SharedBytes bytes{.dynamic = space_.dynamicSharedBytes};
  for (const GlobalVariable *variable : sharedVariablesOf(*kernel_.getParent())) {
    const unsigned copies = members.count(members.factorsOf(variable));
    if (variable->isDeclaration())
      bytes.dynamic = (copies - 1) * dynamicSharedPitch() + space_.dynamicSharedBytes;
    else
      bytes.fixed += copies * kernel_.getDataLayout().getTypeAllocSize(variable->getValueType());
  }
  return bytes;
}

uint64_t Rules::sizeOf(const Members &members) const {
  DenseMap<const BasicBlock *, FactorSet> inTurn;
  for (const Members::Split &split : members.splits())
    for (const BasicBlock *block : split.region->blocks)
      inTurn[block] |= split.way == Region::Way::InTurn ? split.factors : 0;
  uint64_t size = 0;
  for (const Instruction &instruction : instructions(kernel_))
    size += members.count(members.factorsOf(&instruction) | inTurn.lookup(instruction.getParent()));
  return size;
}

} // namespace hone::schedule
