#include "compiler/workload/merged_code.h"

using namespace llvm;

namespace hone::workload {

using schedule::FactorSet;

MergedCode::MergedCode(schedule::Members members) : members_(std::move(members)) {
  using enum schedule::Region::Way;
  for (const schedule::Members::Split &split : members_.splits())
    if (split.way != Agreed)
      for (const BasicBlock *block : split.region->blocks)
        (split.way == InTurn ? inTurn_ : masked_)[block] |= split.factors;
}

bool MergedCode::canShare(const Instruction &access) const {
  return isa<LoadInst, StoreInst>(access) && !inTurn(*access.getParent()) &&
         !masked_.contains(access.getParent());
}

FactorSet MergedCode::computedAlong(const Instruction &instruction) const {
  FactorSet factors = 0;
  for (size_t factor = 0; factor < members_.factors().size(); ++factor)
    factors |= FactorSet{members_.shapes(factor).of(&instruction).isVarying()} << factor;
  return factors;
}

unsigned MergedCode::copiesOf(const Instruction &instruction) const {
  return members_.count(computedAlong(instruction) | inTurn(*instruction.getParent()));
}

unsigned MergedCode::liveCopiesOf(const Instruction &instruction) const {
  // Addresses a pitch apart are mostly one register and offsets, or are computed where they are used.
  const bool isAddress = instruction.getType()->isPointerTy() && !isa<LoadInst>(instruction);
  return isAddress ? 1 : members_.count(computedAlong(instruction) & ~inTurn(*instruction.getParent()));
}

} // namespace hone::workload
