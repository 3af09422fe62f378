#pragma once

#include "compiler/analysis/memory_accesses.h"
#include "compiler/ir/kernel_facts.h"

#include <bitset>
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

/// Groups of a launch's pointers. The runtime checks that no group touches a byte that another writes.
using Groups = std::bitset<256>;

/// The groups that an access may touch: none for shared or local memory, nothing if that is not known.
std::optional<Groups> groupsOf(const MemoryAccess &access, const ir::KnownFacts &facts);

} // namespace hone::analysis
