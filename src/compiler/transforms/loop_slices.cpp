#include "compiler/transforms/loop_slices.h"

#include "compiler/analysis/memory_accesses.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace hone::transforms {
namespace {

/// Null outside the loop.
BasicBlock *joinOf(const BasicBlock *block, const Loop &loop, const PostDominatorTree &postDominators) {
  const DomTreeNode *node = postDominators[block]->getIDom();
  return node && node->getBlock() && loop.contains(node->getBlock()) ? node->getBlock() : nullptr;
}

/// Empty if they are not known.
SmallVector<MemoryLocation, 2> objectsOf(Instruction &instruction) {
  if (instruction.isLifetimeStartOrEnd())
    return {MemoryLocation::getBeforeOrAfter(instruction.getOperand(0))};
  SmallVector<MemoryLocation, 2> objects;
  for (const analysis::MemoryAccess &access : analysis::accessesOf(instruction))
    objects.push_back(MemoryLocation::getBeforeOrAfter(access.pointer, instruction.getAAMetadata()));
  return objects;
}

} // namespace

Slicer::Slicer(const Loop &loop, const PostDominatorTree &postDominators) {
  for (BasicBlock *block : loop.blocks()) {
    for (Instruction &instruction : *block) {
      for (Value *operand : instruction.operand_values())
        if (!loop.isLoopInvariant(operand))
          addDependence(instruction, *cast<Instruction>(operand));
      if (auto *phi = dyn_cast<PHINode>(&instruction); phi && block != loop.getHeader())
        for (BasicBlock *before : phi->blocks())
          addDependence(instruction, *before->getTerminator());
    }
    const BasicBlock *join = joinOf(block, loop, postDominators);
    for (BasicBlock *arm : successors(block))
      for (; arm && arm != join && arm != loop.getHeader() && loop.contains(arm);
           arm = joinOf(arm, loop, postDominators))
        for (Instruction &instruction : *arm)
          addDependence(instruction, *block->getTerminator());
  }
}

void Slicer::addDependence(Instruction &user, Instruction &needed) {
  needs_[&user].push_back(&needed);
  neededBy_[&needed].push_back(&user);
}

LoopSlice Slicer::sliceOf(ArrayRef<Instruction *> roots, function_ref<bool(Instruction &)> isGiven) const {
  LoopSlice slice;
  const auto add = [&](Instruction *instruction) {
    if (!isGiven || !isGiven(*instruction))
      slice.insert(instruction);
  };
  for_each(roots, add);
  for (size_t next = 0; next < slice.size();)
    for_each(needs_.lookup(slice[next++]), add);
  return slice;
}

LoopSlice Slicer::dependantsOf(ArrayRef<Instruction *> roots) const {
  LoopSlice dependants(from_range, roots);
  for (size_t next = 0; next < dependants.size(); ++next)
    dependants.insert_range(neededBy_.lookup(dependants[next]));
  return dependants;
}

SmallVector<BasicBlock *> copySlice(const Loop &loop, const LoopSlice &slice,
                                    const PostDominatorTree &postDominators, BasicBlock &after,
                                    ValueToValueMapTy &copies) {
  SmallVector<BasicBlock *> blocks;
  for (BasicBlock *block : loop.blocks())
    copies[block] =
        blocks.emplace_back(BasicBlock::Create(block->getContext(), "", block->getParent(), &after));
  for (const auto [block, copy] : zip_equal(loop.blocks(), blocks)) {
    for (Instruction &instruction : *block)
      if (slice.contains(&instruction) && !copies.count(&instruction)) {
        Instruction *clone = instruction.clone();
        clone->insertInto(copy, copy->end());
        copies[&instruction] = clone;
      }
    if (!copy->getTerminator()) {
      BasicBlock *join = joinOf(block, loop, postDominators);
      BranchInst::Create(join ? join : &after, copy);
    }
  }
  remapInstructionsInBlocks(blocks, copies);
  return blocks;
}

bool mayConflict(Instruction &first, Instruction &second, AAResults &aliases) {
  const auto touches = [](const Instruction &instruction) {
    return instruction.mayReadOrWriteMemory() && !isa<AssumeInst>(instruction);
  };
  if (!touches(first) || !touches(second) || (!first.mayWriteToMemory() && !second.mayWriteToMemory()))
    return false;
  const SmallVector<MemoryLocation, 2> left = objectsOf(first), right = objectsOf(second);
  BatchAAResults batch(aliases);
  batch.enableCrossIterationMode();
  return left.empty() || right.empty() || any_of(left, [&](const MemoryLocation &one) {
           return any_of(right, [&](const MemoryLocation &other) { return !batch.isNoAlias(one, other); });
         });
}

} // namespace hone::transforms
