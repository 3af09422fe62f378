#pragma once

#include <llvm/IR/Module.h>

#include <span>
#include <string>
#include <vector>

namespace hone {

// A variant is a module of its own, but must work on the original's variables.

struct StateUse {
  /// Why the kernel cannot live in another module, if so.
  std::string refusal;
  /// The variables that a variant must be given the addresses of.
  std::vector<std::string> variables;
};

StateUse findStateUse(llvm::Function &kernel, bool relocatable);

/// Gives variables the names that they will have in PTX, by which the runtime finds them.
void nameVariablesForPtx(llvm::Module &module);

/// Before optimising a variant: forgets the variables' initial values, and has their users inlined.
void detachVariables(llvm::Module &module, std::span<const std::string> variables);

/// After optimising it: replaces the kernel by one that takes their addresses as extra parameters.
llvm::Function &passVariables(llvm::Function &kernel, std::span<const std::string> variables);

} // namespace hone
