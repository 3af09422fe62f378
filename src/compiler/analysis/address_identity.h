#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/IR/GlobalVariable.h>
#include <llvm/IR/Instruction.h>

namespace hone::analysis {

/// A user that does more with a variable's or a buffer's address than go through it, and so could tell that
/// from a copy: it stores the address, say, or compares it with another. Only the users that `counts`
/// accepts are considered. Null if there is none.
const llvm::User *findAddressObserver(const llvm::Value &object,
                                      llvm::function_ref<bool(const llvm::User &)> counts);

/// Whether it asks if an address is in the constant bank, or reads the bank through a computed pointer.
bool needsConstantBank(const llvm::Instruction &instruction);

} // namespace hone::analysis
