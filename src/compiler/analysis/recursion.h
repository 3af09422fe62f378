#pragma once

namespace llvm {
class Module;
} // namespace llvm

namespace hone::analysis {

/// Whether a function may call itself, directly or through pointers.
bool hasRecursion(llvm::Module &module);

} // namespace hone::analysis
