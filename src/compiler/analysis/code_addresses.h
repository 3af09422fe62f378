#pragma once

#include <llvm/IR/Module.h>

namespace hone::analysis {

/// Marks an indirect call that is reached only by a pointer to another module's function.
constexpr llvm::StringLiteral foreignCallAttribute = "hone-foreign-call";

/// A function has another address in a variant's module. So this gives a whole program a table of its
/// functions' addresses, and returns a copy for variants, whose code takes each address from that table and
/// calls directly whatever it finds there. Null if no code uses such an address.
std::unique_ptr<llvm::Module> withoutCodeAddresses(llvm::Module &module);

} // namespace hone::analysis
