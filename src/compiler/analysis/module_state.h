#pragma once

#include "compiler/ir/remarks.h"

#include <llvm/IR/Module.h>

#include <span>
#include <string>
#include <vector>

namespace hone::analysis {

// A variant is a module of its own, but must work on the original's variables.

struct StateUse {
  /// Why the kernel cannot live in another module, if so.
  ir::Refusal refusal;
  /// The variables that a variant must be given the addresses of.
  std::vector<std::string> variables;
};

StateUse findStateUse(llvm::Function &kernel);

/// Whether the function is the same for every module: an intrinsic, a sealed operation or the driver's.
bool isSystemCall(const llvm::Function &function);

/// In a whole program only kernels and variables can be named from outside.
void hideDeviceFunctions(llvm::Module &module);

/// Has relocatable code call its own copy of an inline function, as a variant will, and not whichever copy
/// the device link picks, which another compiler or other options may have made.
void hideInlineFunctions(llvm::Module &module);

/// A device link may rename a static variable. This gives each that a variant needs a name of its own.
void exportStaticVariables(llvm::Module &module, const std::string &unitIdentity);

/// Gives variables the names that they will have in PTX, by which the runtime finds them.
void nameVariablesForPtx(llvm::Module &module);

/// Before optimising a variant: forgets the variables' initial values, and has their users inlined.
void detachVariables(llvm::Module &module, std::span<const std::string> variables);

/// After optimising it: replaces the kernel by one that takes their addresses as extra parameters, and hands
/// them on to the functions that could not be inlined.
llvm::Function &passVariables(llvm::Function &kernel, std::span<const std::string> variables);

/// Replaces the variable by one in global memory. It must be used only through generic pointers.
void moveOutOfConstantBank(llvm::GlobalVariable &variable);

/// Gives the module a copy of a __constant__ variable, which the host is to fill. It must follow
/// `detachVariables`, which is not told of it.
void keepInOwnBank(llvm::Module &module, llvm::StringRef name);

} // namespace hone::analysis
