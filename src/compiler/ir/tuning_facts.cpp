#include "compiler/ir/tuning_facts.h"

#include "compiler/ir/metadata_rows.h"

#include <llvm/Analysis/LoopInfo.h>

using namespace llvm;

namespace hone::ir {
namespace {

constexpr StringLiteral unrollingName = "hone.unrolling", stagesName = "hone.stages";
constexpr std::array<StringLiteral, 3> unrollingNames = {"usual", "less", "more"};

} // namespace

void attachStages(Instruction &load, unsigned stages) {
  LLVMContext &context = load.getContext();
  load.setMetadata(
      stagesName,
      MDNode::get(context, ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(context), stages))));
}

unsigned attachedStages(const Instruction &instruction) {
  const MDNode *stages = instruction.getMetadata(stagesName);
  return stages ? numberAt<unsigned>(stages, 0) : 0;
}

void attachUnrolling(Module &module, Unrolling unrolling) {
  addRow(module, unrollingName, {unrollingNames[to_underlying(unrolling)]});
}

Unrolling attachedUnrolling(const Module &module) {
  const auto rows = rowsOf(module, unrollingName);
  return rows.empty() ? Unrolling::Usual : nameAt<Unrolling>(rows.front(), 0, unrollingNames);
}

void attachCount(Instruction &latch, const char *name, uint64_t count) {
  LLVMContext &context = latch.getContext();
  Constant *number = ConstantInt::get(Type::getInt32Ty(context), std::min<uint64_t>(count, INT_MAX));
  latch.setMetadata(
      LLVMContext::MD_loop,
      makePostTransformationMetadata(
          context, latch.getMetadata(LLVMContext::MD_loop), {name},
          {MDNode::get(context, {MDString::get(context, name), ConstantAsMetadata::get(number)})}));
}

} // namespace hone::ir
