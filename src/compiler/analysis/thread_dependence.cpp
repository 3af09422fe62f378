#include "compiler/analysis/thread_dependence.h"

#include "compiler/ir/inline_ptx.h"
#include "compiler/ir/launch_shape.h"
#include "compiler/ir/parameter_fields.h"

#include <llvm/ADT/SetVector.h>

using namespace llvm;

namespace hone::analysis {

namespace {

bool readsThreadIndex(const Value *value) {
  if (const auto shape = ir::shapeReadOf(value))
    return shape->isIndex && shape->place.source == protocol::Place::Source::Block;
  const auto *call = dyn_cast<CallInst>(value);
  return call && (call->getIntrinsicID() == Intrinsic::nvvm_read_ptx_sreg_laneid ||
                  ir::inlinePtxEffects(*call).has(ptx::Effect::ReadsThreadIndex));
}

} // namespace

bool mayVaryByThread(const Value *value, bool acrossCalls) {
  constexpr size_t maxSearch = 64;
  SmallSetVector<const Value *, 16> sources;
  sources.insert(value);
  for (size_t next = 0; next < sources.size() && next < maxSearch; ++next)
    if (readsThreadIndex(sources[next]) || isa<AllocaInst>(sources[next])) {
      return true;
    } else if (const auto *instruction = dyn_cast<Instruction>(sources[next])) {
      sources.insert_range(instruction->operand_values());
    } else if (const auto *callee = dyn_cast<Function>(sources[next]); callee && acrossCalls) {
      for (const BasicBlock &block : *callee)
        if (isa<ReturnInst>(block.getTerminator()))
          sources.insert(block.getTerminator());
    } else if (const auto *parameter = dyn_cast<Argument>(sources[next]); parameter && acrossCalls) {
      for (const User *user : parameter->getParent()->users())
        if (const auto *call = dyn_cast<CallBase>(user);
            call && call->getCalledFunction() == parameter->getParent())
          sources.insert(call->getArgOperand(parameter->getArgNo()));
    }
  return false;
}

bool isErratic(const Value *value) {
  SmallSetVector<const Value *, 16> sources;
  sources.insert(value);
  for (size_t next = 0; next < sources.size(); ++next)
    if (const auto *source = dyn_cast<Instruction>(sources[next])) {
      if ((isa<LoadInst>(source) || source->getOpcode() == Instruction::URem ||
           (source->getOpcode() == Instruction::Xor && !source->getType()->isIntegerTy(1))) &&
          mayVaryByThread(source))
        return true;
      sources.insert_range(source->operand_values());
    }
  return false;
}

bool isSameForLaunch(const Value *value, unsigned depth) {
  if (const auto shape = ir::shapeReadOf(value))
    return !shape->isIndex;
  return isa<Constant>(value) || ir::placeOf(value) ||
         (depth < 4 && isa<BinaryOperator, CastInst, GetElementPtrInst>(value) &&
          all_of(
              cast<Instruction>(value)->operand_values(),
              [&](const Value *operand) { return isSameForLaunch(operand, depth + 1); }));
}

} // namespace hone::analysis
