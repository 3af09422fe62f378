#pragma once

#include <llvm/ADT/STLExtras.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Support/NVPTXAddrSpace.h>

namespace hone::ir {

constexpr unsigned genericSpace = llvm::NVPTXAS::ADDRESS_SPACE_GENERIC;
constexpr unsigned globalSpace = llvm::NVPTXAS::ADDRESS_SPACE_GLOBAL;
constexpr unsigned sharedSpace = llvm::NVPTXAS::ADDRESS_SPACE_SHARED;
constexpr unsigned localSpace = llvm::NVPTXAS::ADDRESS_SPACE_LOCAL;
constexpr unsigned constantSpace = llvm::NVPTXAS::ADDRESS_SPACE_CONST;

/// The front end's attribute for a variable that the source declares `__constant__`.
constexpr llvm::StringLiteral declaredConstant = "hone.declared_constant";

inline bool isGenericPointer(const llvm::Value &value) {
  return value.getType()->isPointerTy() && value.getType()->getPointerAddressSpace() == genericSpace;
}

/// The operands among which a phi or a select chooses.
template <typename Choice> auto choicesOf(Choice &choice) {
  return llvm::drop_begin(choice.operands(), llvm::isa<llvm::SelectInst>(choice));
}

} // namespace hone::ir
