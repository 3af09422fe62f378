#include "dialect/lowering_steps.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/ReplaceConstant.h>

namespace hone::dialect {
namespace {

using namespace llvm;

struct IndexVariable {
  const char *name;
  std::array<Intrinsic::ID, 3> registers;
};

using namespace Intrinsic;
constexpr IndexVariable indexVariables[] = {
    {"threadIdx", {nvvm_read_ptx_sreg_tid_x, nvvm_read_ptx_sreg_tid_y, nvvm_read_ptx_sreg_tid_z}},
    {"blockIdx", {nvvm_read_ptx_sreg_ctaid_x, nvvm_read_ptx_sreg_ctaid_y, nvvm_read_ptx_sreg_ctaid_z}},
    {"blockDim", {nvvm_read_ptx_sreg_ntid_x, nvvm_read_ptx_sreg_ntid_y, nvvm_read_ptx_sreg_ntid_z}},
    {"gridDim", {nvvm_read_ptx_sreg_nctaid_x, nvvm_read_ptx_sreg_nctaid_y, nvvm_read_ptx_sreg_nctaid_z}},
};

/// Makes a local copy of a variable such as threadIdx. The copy serves references and whole-structure reads
/// too, and SROA leaves only the registers that are used.
Value *makeLocalCopy(Function &function, const IndexVariable &variable) {
  IRBuilder<> builder(&function.getEntryBlock(), function.getEntryBlock().begin());
  Type *type = ArrayType::get(builder.getInt32Ty(), 3);
  Value *copy = builder.CreateAlloca(type);
  for (const auto [axis, intrinsic] : enumerate(variable.registers))
    builder.CreateStore(builder.CreateIntrinsic(intrinsic, {}),
                        builder.CreateConstInBoundsGEP2_32(type, copy, 0, axis));
  return copy;
}

} // namespace

void lowerIndexVariables(Module &device) {
  for (const IndexVariable &variable : indexVariables) {
    GlobalVariable *global = device.getNamedGlobal(variable.name);
    if (!global)
      continue;
    // Clang reaches a __device__ variable through a cast to the generic address space.
    convertUsersOfConstantsToInstructions({global});
    DenseMap<Function *, Value *> copies;
    for (User *user : make_early_inc_range(global->users()))
      if (auto *address = dyn_cast<AddrSpaceCastInst>(user)) {
        Value *&copy = copies[address->getFunction()];
        if (!copy)
          copy = makeLocalCopy(*address->getFunction(), variable);
        address->replaceAllUsesWith(copy);
        address->eraseFromParent();
      }
    if (global->use_empty())
      global->eraseFromParent();
    else
      reportError(*global,
                  Twine("the address of ") + variable.name + " is not a constant; take it in a function");
  }
}

} // namespace hone::dialect
