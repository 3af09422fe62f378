// Before:  for (; i < n; i += step) sum += x[i];
// After:   for (; i < n && ... && i + 3 * step < n; i += 4 * step) sum = sum + x[i] + ... + x[i + 3 * step];
//          for (; i < n; i += step) sum += x[i];

#include "compiler/optimize/strided_loops.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace hone::optimize {

std::optional<StridedLoop> StridedLoop::match(Loop &loop) {
  const ICmpInst *test = loop.getLatchCmpInst();
  if (!test || loop.getExitingBlock() != loop.getLoopLatch())
    return std::nullopt;
  StridedLoop found{.loop = &loop, .bound = test->getOperand(1), .continuesIf = test->getPredicate()};
  Value *next = test->getOperand(0);
  if (loop.isLoopInvariant(next)) {
    std::swap(next, found.bound);
    found.continuesIf = test->getSwappedPredicate();
  }
  if (loop.getLoopLatch()->getTerminator()->getSuccessor(0) != loop.getHeader())
    found.continuesIf = CmpInst::getInversePredicate(found.continuesIf);
  if (isa<SExtInst, ZExtInst>(next)) {
    found.extension = cast<CastInst>(next);
    next = found.extension->getOperand(0);
  }
  for (PHINode &phi : loop.getHeader()->phis())
    if (phi.getIncomingValueForBlock(loop.getLoopLatch()) == next &&
        PatternMatch::match(next, m_c_Add(m_Specific(&phi), m_Value(found.step))))
      found.counter = &phi;
  if (!found.counter || !ICmpInst::isLT(found.continuesIf) || isa<Constant>(found.step) ||
      !loop.isLoopInvariant(found.step) || !loop.isLoopInvariant(found.bound))
    return std::nullopt;
  return found;
}

void StridedLoop::addRounds(unsigned count) const {
  BasicBlock *header = loop->getHeader(), *latch = loop->getLoopLatch(), *exit = loop->getExitBlock();
  BasicBlock *preheader = loop->getLoopPreheader();
  Function &function = *header->getParent();
  const auto createBlock = [&] { return BasicBlock::Create(function.getContext(), "", &function, header); };
  BasicBlock *choice = createBlock(), *further = createBlock(), *rest = createBlock();
  BranchInst::Create(header, rest);
  IRBuilder<> builder(choice);
  SmallVector<PHINode *> starts;
  SmallVector<Value *> carried;
  for (PHINode &phi : header->phis()) {
    starts.push_back(builder.CreatePHI(phi.getType(), 2));
    starts.back()->addIncoming(phi.getIncomingValueForBlock(preheader), preheader);
    phi.setIncomingValueForBlock(preheader, starts.back());
    phi.replaceIncomingBlockWith(preheader, rest);
    carried.push_back(starts.back());
  }
  preheader->getTerminator()->replaceSuccessorWith(header, choice);

  // The tests are those that the loop itself would make, so they hold whatever wraps. The first stands alone,
  // as it often fails.
  Value *index = counter->getIncomingValueForBlock(rest);
  const auto testNextTrip = [&] {
    index = builder.CreateAdd(index, step);
    return builder.CreateICmp(
        continuesIf, extension ? builder.CreateCast(extension->getOpcode(), index, bound->getType()) : index,
        bound);
  };
  builder.CreateCondBr(testNextTrip(), further, rest);
  builder.SetInsertPoint(further);
  Value *fills = builder.getTrue();
  for (unsigned trip = 2; trip < count; ++trip)
    fills = builder.CreateAnd(testNextTrip(), fills);
  Instruction *link = builder.CreateCondBr(fills, rest, rest);

  SmallVector<MDNode *> scopes;
  identifyNoAliasScopesToClone(loop->getBlocks(), scopes);
  for (unsigned trip = 1; trip <= count; ++trip) {
    ValueToValueMapTy copies;
    SmallVector<BasicBlock *> blocks;
    for (BasicBlock *block : loop->blocks())
      copies[block] = blocks.emplace_back(CloneBasicBlock(block, copies, "", &function));
    for (const auto [phi, value] : zip_equal(header->phis(), carried)) {
      cast<PHINode>(copies[&phi])->eraseFromParent();
      copies[&phi] = value;
    }
    remapInstructionsInBlocks(blocks, copies);
    cloneAndAdaptNoAliasScopes(scopes, blocks, function.getContext(), "");
    const auto copyOf = [&](Value *value) { return copies.count(value) ? &*copies[value] : value; };
    for (const auto [phi, value] : zip_equal(header->phis(), carried))
      value = copyOf(phi.getIncomingValueForBlock(latch));
    link->setSuccessor(0, blocks.front());
    auto *end = cast<BasicBlock>(copies[latch]);
    if (trip < count) {
      ReplaceInstWithInst(end->getTerminator(), link = BranchInst::Create(exit));
      continue;
    }
    end->getTerminator()->replaceSuccessorWith(blocks.front(), choice);
    for (const auto [start, value] : zip_equal(starts, carried))
      start->addIncoming(value, end);
    for (PHINode &phi : exit->phis())
      phi.addIncoming(copyOf(phi.getIncomingValueForBlock(latch)), end);
  }
}

} // namespace hone::optimize
