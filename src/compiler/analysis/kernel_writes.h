#pragma once

#include "compiler/analysis/memory_accesses.h"

#include <set>

namespace hone::analysis {

/// The global memory that can change under a kernel's reads.
struct KernelWrites {
  /// The arguments through which it writes.
  std::set<protocol::Place> buffers;
  llvm::SmallPtrSet<const llvm::Value *, 4> variables;
  /// If not null, with this it writes through another pointer, or can wait for what another kernel or the
  /// host writes.
  const llvm::Instruction *anything = nullptr;

  /// Whether the kernel does not write through this argument or variable. Others may overlap it.
  bool spares(const llvm::Value *root) const;
};

KernelWrites findWrites(const KernelMemory &memory);

/// The arguments whose buffers, by the facts attached to the module, no other argument is used to write.
std::set<protocol::Place> findFixedBuffers(const llvm::Module &module, const KernelWrites &writes);

} // namespace hone::analysis
