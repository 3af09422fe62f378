#pragma once

#include <set>
#include <string>

namespace llvm {
class Module;
} // namespace llvm

namespace hone {

/// The code that only the context's stack limit provides for, as it may recurse or call through a pointer.
struct RecursiveCode {
  /// By their device names.
  std::set<std::string> kernels;
  /// Whether others may run it too: kernels in other objects can call it, or device code launches it.
  bool reachesAnyKernel = false;

  void add(llvm::Module &optimized);
};

} // namespace hone
