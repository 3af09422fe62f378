#include "compiler/analysis/address_identity.h"

#include "compiler/ir/address_spaces.h"
#include "compiler/ir/inline_ptx.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Operator.h>

using namespace llvm;

namespace hone::analysis {
namespace {

bool onlyGoesThrough(const Use &use, const Value &object) {
  const User *user = use.getUser();
  if (const auto *call = dyn_cast<CallBase>(user)) {
    const Function *callee = call->getCalledFunction();
    if (!callee || !call->isArgOperand(&use))
      return false;
    // LLVM does not count __isGlobal and its kin as captures.
    return is_contained({"vprintf", "__assertfail"}, callee->getName()) ||
           (call->doesNotCapture(call->getArgOperandNo(&use)) &&
            !callee->getName().starts_with("llvm.nvvm.isspacep"));
  }
  // A loop may run to the end of the same table.
  if (isa<ICmpInst>(user))
    return all_of(user->operand_values(), [&](const Value *pointer) {
      return isa<ConstantPointerNull>(pointer) || getUnderlyingObjectAggressive(pointer) == &object;
    });
  return isa<LoadInst>(user) ||
         (isa<StoreInst, AtomicRMWInst>(user) && use.getOperandNo() == (isa<StoreInst>(user) ? 1 : 0));
}

} // namespace

const User *findAddressObserver(const Value &object, function_ref<bool(const User &)> counts) {
  SmallSetVector<const Value *, 16> pointers;
  pointers.insert(&object);
  for (size_t next = 0; next < pointers.size(); ++next)
    for (const Use &use : pointers[next]->uses())
      if (const User *user = use.getUser();
          isa<ConstantExpr, GEPOperator, AddrSpaceCastOperator, PHINode, SelectInst, FreezeInst>(user))
        pointers.insert(user);
      else if (!onlyGoesThrough(use, object) && counts(*user))
        return user;
  return nullptr;
}

bool needsConstantBank(const Instruction &instruction) {
  const auto *cast = dyn_cast<AddrSpaceCastInst>(&instruction);
  const auto *call = dyn_cast<IntrinsicInst>(&instruction);
  return (cast && cast->getDestAddressSpace() == ir::constantSpace) ||
         (call && call->getIntrinsicID() == Intrinsic::nvvm_isspacep_const) ||
         ir::inlinePtxEffects(instruction).has(ptx::Effect::NamesConstantSpace);
}

} // namespace hone::analysis
