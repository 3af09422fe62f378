#pragma once

#include "compiler/analysis/analyses.h"
#include "protocol/kernel_summary.h"

#include <llvm/IR/Instructions.h>

namespace hone::analysis {

/// One pointer operand of an instruction that reads or writes memory.
struct MemoryAccess {
  llvm::Instruction *instruction;
  llvm::Value *pointer;
  /// In bytes; 0 if it is not a constant.
  uint64_t size;
  bool writes;
  /// Neither volatile nor atomic.
  bool plain;
  /// The launch's pointers that it may be derived from, each with its place.
  llvm::SmallVector<std::pair<llvm::Value *, protocol::Place>, 1> roots;
  /// It may also come from elsewhere in global memory: a variable, or a pointer that was loaded or computed.
  bool mayBeAnywhere = false;
};

/// What a kernel does to memory.
struct KernelMemory {
  /// Those in the kernel's own body.
  llvm::SmallVector<MemoryAccess> accesses;

  // Each of these is an instruction that does so, or null.

  /// A call or inline PTX may write memory that is not among the accesses.
  const llvm::Instruction *opaqueWrite = nullptr;
  /// A call or inline PTX may read such memory.
  const llvm::Instruction *opaqueRead = nullptr;
  /// Inline PTX touches memory without telling the compiler.
  const llvm::Instruction *undeclaredAccess = nullptr;
  /// By a fence, or a volatile or atomic read of global memory, it may see what others write meanwhile.
  const llvm::Instruction *wait = nullptr;
  /// It does so by other means than the accesses listed.
  const llvm::Instruction *opaqueWait = nullptr;
};

/// Keeps in `first` the earliest instruction for which something applies.
inline void noteFirst(const llvm::Instruction *&first, const llvm::Instruction &instruction,
                      bool applies = true) {
  if (applies && !first)
    first = &instruction;
}

/// The accesses of one instruction. A copy lists its target first.
llvm::SmallVector<MemoryAccess, 2> accessesOf(llvm::Instruction &instruction);

/// Whether a warp stores a fragment of a matrix with it. That is a plain write, though not among the
/// accesses.
bool storesMatrix(const llvm::Instruction &instruction);

/// Whether the access may poll a flag that announces new data. Any atomic or volatile read may, except taking
/// a number from a counter, which tells a thread where to put its result.
bool mayPoll(const MemoryAccess &access);

/// Whether no pointer that the host passes can reach the object, or nothing can write it.
bool isOutOfReach(const llvm::Value *object);
inline bool isOutOfReach(const MemoryAccess &access) { return access.roots.empty() && !access.mayBeAnywhere; }

/// Whether the access may be to the shared or the local space.
bool mayBeIn(const MemoryAccess &access, unsigned space);

/// The function, and all that it can reach by direct calls, declarations included.
llvm::SmallVector<llvm::Function *> reachableFunctions(llvm::Function &function);

bool isRecursive(llvm::Function &function);

} // namespace hone::analysis
