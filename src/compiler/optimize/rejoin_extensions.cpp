// Before:  left:  %a = zext (%i + 64)      After:  join: %x = zext (%i + 64)
//          right: %b = zext (%i + 64)
//          join:  %x = phi %a, %b
//
// GVN makes such a phi to save an index that costs next to nothing. It hides the index from the passes that
// find a common base, and ptxas then takes the accesses for unrelated: a convolution took 246 registers
// for 64.

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/PassManager.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;

namespace hone::optimize {
namespace {

using Copies = SmallVector<Value *>;

Copies firstOperandsOf(const Copies &copies) {
  return to_vector(map_range(copies, [](Value *copy) { return cast<Instruction>(copy)->getOperand(0); }));
}

bool areTheSameExtension(const Copies &copies) {
  return all_of(copies, [&](Value *copy) {
    return isa<ZExtInst, SExtInst>(copy) &&
           cast<Instruction>(copy)->isSameOperationAs(cast<Instruction>(copies[0]));
  });
}

bool addTheSameConstant(const Copies &copies) {
  using namespace PatternMatch;
  ConstantInt *offset = nullptr;
  return match(copies[0], m_AddLike(m_Value(), m_ConstantInt(offset))) && all_of(copies, [&](Value *copy) {
           return isa<Instruction>(copy) &&
                  cast<Instruction>(copy)->isSameOperationAs(cast<Instruction>(copies[0])) &&
                  cast<Instruction>(copy)->getOperand(1) == offset;
         });
}

/// Makes one instruction that stands for all the copies, with `operand` as its first.
Instruction *mergeAt(BasicBlock::iterator place, const Copies &copies, Value *operand) {
  Instruction *merged = cast<Instruction>(copies[0])->clone();
  merged->setOperand(0, operand);
  for (Value *copy : copies)
    merged->andIRFlags(copy);
  merged->insertBefore(place);
  return merged;
}

bool rejoin(PHINode &phi, const DominatorTree &dominators) {
  const Copies extensions(phi.incoming_values());
  if (!areTheSameExtension(extensions))
    return false;
  const Copies indices = firstOperandsOf(extensions);
  const bool hasOffset = !all_equal(indices) && addTheSameConstant(indices);
  const Copies bases = hasOffset ? firstOperandsOf(indices) : indices;
  // A base from this block would be that of the last time round.
  const auto *base = dyn_cast<Instruction>(bases[0]);
  if (!all_equal(bases) || (base && !dominators.properlyDominates(base->getParent(), phi.getParent())))
    return false;
  const BasicBlock::iterator place = phi.getParent()->getFirstInsertionPt();
  phi.replaceAllUsesWith(
      mergeAt(place, extensions, hasOffset ? mergeAt(place, indices, bases[0]) : bases[0]));
  phi.eraseFromParent();
  return true;
}

} // namespace

bool rejoinExtensions(Function &function, FunctionAnalysisManager &analyses) {
  const DominatorTree &dominators = analyses.getResult<DominatorTreeAnalysis>(function);
  bool changed = false;
  for (BasicBlock *block : ReversePostOrderTraversal(&function))
    for (PHINode &phi : make_early_inc_range(block->phis()))
      changed |= rejoin(phi, dominators);
  return changed;
}

} // namespace hone::optimize
