#include "compiler/analysis/thread_relations.h"

#include "compiler/analysis/atomics.h"
#include "compiler/analysis/memory_accesses.h"
#include "compiler/analysis/printing.h"
#include "compiler/ir/address_spaces.h"
#include "compiler/ir/inline_ptx.h"
#include "compiler/ir/launch_shape.h"
#include "protocol/device_options.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/CycleAnalysis.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace hone::analysis {
namespace {

StringRef calleeName(const Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  return call && call->getCalledFunction() ? call->getCalledFunction()->getName() : "";
}

/// Whether it is a barrier other than __syncthreads and its kin, for which the whole block comes together.
bool isPartialBarrier(const Instruction &instruction) {
  const StringRef name = calleeName(instruction);
  return isBarrier(instruction) && !(name.starts_with("llvm.nvvm.barrier.cta.") && name.ends_with(".all"));
}

bool showsOrder(const Instruction &instruction) {
  if (calleeName(instruction) == "vprintf" || instruction.isVolatile())
    return true;
  return instruction.isAtomic() && !isOrderFree(instruction);
}

/// With these, old code keeps the lanes of a warp in step.
bool isVolatileInBlock(Instruction &instruction) {
  return isa<LoadInst, StoreInst>(instruction) && !instruction.isAtomic() &&
         isOutOfReach(accessesOf(instruction).front());
}

/// Whether the value may decide a branch, directly or through memory. Storing to an address decides nothing.
bool maySteer(const Instruction &value) {
  SmallSetVector<const Instruction *, 16> reached;
  reached.insert(&value);
  for (size_t next = 0; next < reached.size(); ++next)
    for (const Use &use : reached[next]->uses()) {
      const auto *user = cast<Instruction>(use.getUser());
      const auto *store = dyn_cast<StoreInst>(user);
      if (store ? use == store->getValueOperand() : user->isTerminator() || user->mayWriteToMemory())
        return true;
      reached.insert(user);
    }
  return false;
}

/// Whether a thread may repeat the access until another has written. Even a counter can serve as a lock.
bool mayWaitAt(const MemoryAccess &access, const CycleInfo &cycles) {
  const Instruction &instruction = *access.instruction;
  return mayPoll(access) ||
         (!access.plain && cycles.getCycle(instruction.getParent()) && maySteer(instruction));
}

Obstacle either(const Obstacle &first, const Obstacle &second) { return first ? first : second; }

Obstacle workingTogether(const Instruction *culprit) {
  return {culprit, "its threads work together",
          "do without shared memory, barriers, collectives and clusters"};
}

Obstacle waiting(const Instruction *culprit) {
  return {culprit, "its threads may wait for each other",
          "do without the fence, volatile read or atomic's result"};
}

Obstacle showingOrder(const Instruction *culprit) {
  if (culprit && isFloatingPointSum(*culprit) && !culprit->isVolatile())
    return orderOfSums(*culprit);
  return {culprit, "it prints, or has volatile or atomic accesses whose order matters",
          "move that to a kernel of its own; atomic sums of integers may stay"};
}

Obstacle askingForPlace(const Instruction *culprit) {
  return {culprit, "a call or inline PTX may ask which thread it is",
          "read threadIdx in the kernel, and pass it on"};
}

} // namespace

const Instruction *findRegisterRead(Function &kernel, StringRef names) {
  const Regex pattern(("(%|sreg\\.)(" + names + ")").str());
  for (Function *function : reachableFunctions(kernel))
    for (const Instruction &instruction : instructions(function))
      if (isa<CallBase>(instruction) &&
          (pattern.match(calleeName(instruction)) || ir::inlinePtxMatches(instruction, pattern)))
        return &instruction;
  return nullptr;
}

Obstacle orderOfSums(const Instruction &atomic) {
  return {&atomic, "another order of its floating-point atomics would change their sum",
          protocol::DeviceOptions::reorderingCure};
}

bool isWarpCollective(const Instruction &instruction) {
  static constexpr StringLiteral families[] = {"shfl.",      "vote.",     "match.",        "redux.",
                                               "activemask", "elect.",    "bar.warp.sync", "wmma.",
                                               "mma.",       "ldmatrix.", "stmatrix."};
  const ptx::Effects effects = ir::inlinePtxEffects(instruction);
  if (effects.has(ptx::Effect::Collective))
    return effects.without(ptx::Effect::Collective).isPure();
  StringRef name = calleeName(instruction);
  return name.consume_front("llvm.nvvm.") &&
         any_of(families, [&](StringRef family) { return name.starts_with(family); });
}

bool namesSharedMemory(const Value *value) {
  if (value->getType()->isPointerTy() && value->getType()->getPointerAddressSpace() == ir::sharedSpace)
    return true;
  return isa<ConstantExpr, ConstantAggregate>(value) &&
         any_of(cast<User>(value)->operand_values(), namesSharedMemory);
}

bool isCollective(const Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  return call && call->isConvergent() && !call->doesNotReturn();
}

bool isBarrier(const Instruction &instruction) {
  if (!isCollective(instruction) || isWarpCollective(instruction) ||
      is_contained({"vprintf", "__assertfail"}, calleeName(instruction)))
    return false;
  const Function *callee = cast<CallBase>(instruction).getCalledFunction();
  return !callee || callee->isDeclaration();
}

bool readsThreadRegister(const Instruction &instruction) {
  return calleeName(instruction).starts_with("llvm.nvvm.read.ptx.sreg.") &&
         !instruction.mayReadOrWriteMemory();
}

Obstacle ThreadRelations::againstMovingBlocks() const {
  return either(either(waiting(waitsForOthers), workingTogether(clusters)),
                either(askingForPlace(hiddenPlaceRead), askingForPlace(readsHardwarePlace)));
}

Obstacle ThreadRelations::againstMergingWarps() const { return waiting(waitsInBlock); }

Obstacle ThreadRelations::againstLeavingBlock() const {
  return workingTogether(barrier ? barrier : sharedMemory ? sharedMemory : clusters);
}

Obstacle ThreadRelations::againstLeavingWarp() const {
  return either(againstLeavingBlock(), workingTogether(warpCollective));
}

Obstacle ThreadRelations::againstAnotherOrder(bool startsInOrder) const {
  return either(waiting(waitsForOthers),
                showingOrder(showsOrderOfWarps || startsInOrder ? showsOrderOfWarps : roundsInOrder));
}

Obstacle ThreadRelations::againstReordering() const {
  if (opaqueWrite)
    return {opaqueWrite, "a call or inline PTX writes memory",
            "let the function be inlined, or write in C++"};
  return either(waiting(waitsForOthers), showingOrder(showsOrder));
}

Obstacle ThreadRelations::againstChangingLanes() const {
  const Instruction *read = hiddenPlaceRead ? hiddenPlaceRead : readsLane ? readsLane : readsHardwarePlace;
  return either(againstReordering(), either(againstLeavingWarp(), askingForPlace(read)));
}

ThreadRelations analyzeThreadRelations(Function &kernel, FunctionAnalysisManager &analyses) {
  static const Regex onlyReadsLane("^[^%]*%lane(id|mask_..)[^%]*$");
  const KernelMemory &memory = get<KernelMemory>(kernel, analyses);
  const CycleInfo &cycles = analyses.getResult<CycleAnalysis>(kernel);
  ThreadRelations relations{.waitsForOthers = memory.opaqueWait, .opaqueWrite = memory.opaqueWrite};
  noteFirst(relations.clusters, kernel.front().front(), kernel.hasFnAttribute("nvvm.cluster_dim"));
  for (const MemoryAccess &access : memory.accesses)
    if (mayWaitAt(access, cycles)) {
      noteFirst(relations.waitsForOthers, *access.instruction, !isOutOfReach(access));
      noteFirst(relations.waitsInBlock, *access.instruction,
                mayBeIn(access, ir::sharedSpace) && cycles.getCycle(access.instruction->getParent()));
    }
  for (Function *function : reachableFunctions(kernel))
    for (Instruction &instruction : instructions(function)) {
      const bool isOwn = function == &kernel;
      const ptx::Effects effects = ir::inlinePtxEffects(instruction);
      noteFirst(relations.barrier, instruction, isBarrier(instruction));
      noteFirst(relations.warpCollective, instruction, isWarpCollective(instruction));
      noteFirst(relations.sharedMemory, instruction, any_of(instruction.operand_values(), namesSharedMemory));
      noteFirst(relations.waitsInBlock, instruction,
                isPartialBarrier(instruction) ||
                    (!isOwn && showsOrder(instruction) && instruction.mayReadFromMemory()));
      noteFirst(relations.showsOrder, instruction, showsOrder(instruction));
      noteFirst(isFloatingPointSum(instruction) && !instruction.isVolatile() ? relations.roundsInOrder
                                                                             : relations.showsOrderOfWarps,
                instruction, showsOrder(instruction) && !isVolatileInBlock(instruction));
      const bool isLane = calleeName(instruction).starts_with("llvm.nvvm.read.ptx.sreg.lane");
      noteFirst(!isOwn   ? relations.hiddenPlaceRead
                : isLane ? relations.readsLane
                         : relations.readsHardwarePlace,
                instruction, readsThreadRegister(instruction) && !(isOwn && ir::shapeReadOf(&instruction)));
      noteFirst(ir::inlinePtxMatches(instruction, onlyReadsLane) ? relations.readsLane
                                                                 : relations.hiddenPlaceRead,
                instruction, effects.has(ptx::Effect::ReadsSpecialRegister));
    }
  return relations;
}

void print(raw_ostream &out, const ThreadRelations &relations) {
  printLine(out, "waits for others", relations.waitsForOthers);
  printLine(out, "clusters", relations.clusters);
  printLine(out, "barrier", relations.barrier);
  printLine(out, "warp collective", relations.warpCollective);
  printLine(out, "shared memory", relations.sharedMemory);
  printLine(out, "waits in block", relations.waitsInBlock);
  printLine(out, "opaque write", relations.opaqueWrite);
  printLine(out, "shows order", relations.showsOrder);
  printLine(out, "reads lane", relations.readsLane);
  printLine(out, "reads hardware place", relations.readsHardwarePlace);
  printLine(out, "hidden place read", relations.hiddenPlaceRead);
}

} // namespace hone::analysis
