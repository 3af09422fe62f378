#pragma once

#include <string>
#include <vector>

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace hone::host {

// A kernel's stub is the host function that launches it, and whose address stands for it.

struct RegisteredKernel {
  llvm::Function *stub;
  std::string deviceName;
};

std::vector<RegisteredKernel> registeredKernels(llvm::Module &host);

struct StubOptions {
  /// nvcc's -static-global-template-stub, in a whole program.
  bool localTemplates = true;
  /// nvcc's -device-entity-has-hidden-visibility.
  bool hidden = false;
};

/// Gives the stubs in Clang's host module the names and linkage by which nvcc's and g++'s objects know them.
void exportKernelStubs(llvm::Module &host, const StubOptions &options);

} // namespace hone::host
