// Before:  %a = getelementptr @table, %i     After:  %a = getelementptr @table, %i
//          %p = select %c, %a, %shared               %g = addrspacecast %a to ptr addrspace(1)
//                                                    %p = select %c, (addrspacecast %g to ptr), %shared
//
// LLVM 22's inference leaves an address undecided if it comes only from constants of the generic space, such
// as a local array that is never written. A choice between it and another pointer then takes the other's
// space, and either loses an operand or reads the wrong memory. So no such address may reach a choice.
//
// It also moves a null pointer into the shared, local or constant space of the pointer that it meets, where
// the first variable has the same address. So null is hidden from those choices and comparisons.

#include "compiler/ir/address_spaces.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/NoFolder.h>
#include <llvm/IR/PassManager.h>

using namespace llvm;

namespace hone::workarounds {
namespace {

enum class Origin : uint8_t { Decided, Variables, OtherConstants };

/// The values from which the pointer derives. The search follows only what LLVM's inference follows, so a
/// freeze or a parameter ends it.
SmallVector<Value *> sourcesOf(Value *pointer) {
  SmallVector<Value *> pending = {pointer}, sources;
  SmallPtrSet<const Value *, 16> seen;
  while (!pending.empty()) {
    Value *value = pending.pop_back_val();
    if (!seen.insert(value).second)
      continue;
    const auto *intrinsic = dyn_cast<IntrinsicInst>(value);
    if (isa<GEPOperator>(value) || (intrinsic && intrinsic->getIntrinsicID() == Intrinsic::ptrmask))
      pending.push_back(cast<User>(value)->getOperand(0));
    else if (isa<PHINode, SelectInst>(value))
      append_range(pending, ir::choicesOf(*cast<Instruction>(value)));
    else
      sources.push_back(value);
  }
  return sources;
}

Origin originOf(Value *pointer) {
  const SmallVector<Value *> sources = sourcesOf(pointer);
  if (!all_of(sources, IsaPred<Constant>) || any_of(sources, IsaPred<AddrSpaceCastOperator>))
    return Origin::Decided;
  return all_of(sources, IsaPred<GlobalVariable>) ? Origin::Variables : Origin::OtherConstants;
}

bool mayBeInferredNonGlobal(Value *pointer) {
  return any_of(sourcesOf(pointer), [](const Value *source) {
    const auto *cast = dyn_cast<AddrSpaceCastOperator>(source);
    const auto *parameter = dyn_cast<Argument>(source);
    return isa<AllocaInst>(source) || (cast && cast->getSrcAddressSpace() != ir::globalSpace) ||
           (parameter && parameter->hasByValAttr());
  });
}

void anchor(Use &use, Origin origin) {
  auto *user = cast<Instruction>(use.getUser());
  auto *phi = dyn_cast<PHINode>(user);
  IRBuilder<NoFolder> builder(phi ? phi->getIncomingBlock(use)->getTerminator() : user);
  // The back end puts such variables into global memory. The inference does not look through a freeze.
  Value *anchored =
      origin == Origin::Variables
          ? builder.CreateAddrSpaceCast(builder.CreateAddrSpaceCast(use, builder.getPtrTy(ir::globalSpace)),
                                        use->getType())
          : builder.CreateFreeze(use);
  if (phi)
    phi->setIncomingValueForBlock(phi->getIncomingBlock(use), anchored);
  else
    use.set(anchored);
}

} // namespace

bool anchorPointers(Function &function, FunctionAnalysisManager &) {
  bool changed = false;
  for (Instruction &instruction : instructions(function))
    if (isa<ICmpInst>(instruction) && ir::isGenericPointer(*instruction.getOperand(0))) {
      for (Use &use : instruction.operands())
        if (isa<Constant>(use) && originOf(use) == Origin::OtherConstants &&
            mayBeInferredNonGlobal(instruction.getOperand(1 - use.getOperandNo()))) {
          anchor(use, Origin::OtherConstants);
          changed = true;
        }
    } else if (isa<PHINode, SelectInst>(instruction) && ir::isGenericPointer(instruction) &&
               originOf(&instruction) == Origin::Decided) {
      for (Use &use : ir::choicesOf(instruction)) {
        const bool needsNoAnchor =
            isa<UndefValue>(use) || (isa<ConstantPointerNull>(use) && !mayBeInferredNonGlobal(&instruction));
        if (const Origin origin = needsNoAnchor ? Origin::Decided : originOf(use);
            origin != Origin::Decided) {
          anchor(use, origin);
          changed = true;
        }
      }
    }
  return changed;
}

} // namespace hone::workarounds
