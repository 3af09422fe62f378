// Before:  kernel(ptr %in, ptr noalias %out) { load %in; store %out }
// After:   kernel(ptr %in, ptr noalias %out) { load %in, !alias.scope !read-only; store %out }
//
// nvcc makes a load read-only (ld.global.nc) if its own pointer is __restrict__. It is enough that the
// written ones are: what is written through those is reached through no other. This rests on the program's
// word, so it is only a hint (see read_only_hints.cpp). A kernel that could wait for another writer is left
// alone.

#include "passes/aliasing_hints.h"
#include "passes/memory_accesses.h"
#include "passes/parameter_fields.h"
#include "passes/passes.h"

using namespace llvm;

namespace hone {

bool markReadOnly(Function &function, FunctionAnalysisManager &) {
  if (!isKernel(function))
    return false;
  const KernelMemory memory = analyzeMemory(function);
  if (memory.opaqueWrite || memory.wait)
    return false;
  SmallPtrSet<const Value *, 4> written;
  for (const MemoryAccess &access : memory.accesses) {
    if (!access.writes)
      continue;
    if (access.mayBeAnywhere)
      return false;
    for (const auto &[root, place] : access.roots) {
      const auto *parameter = dyn_cast<Argument>(root);
      if (!parameter || !isRestrict(*parameter))
        return false;
      written.insert(root);
    }
  }

  bool changed = false;
  for (const MemoryAccess &access : memory.accesses)
    if (isa<LoadInst>(access.instruction) && access.plain && !access.mayBeAnywhere && !access.roots.empty() &&
        none_of(access.roots, [&](const auto &root) { return written.contains(root.first); })) {
      hintReadOnly(*access.instruction);
      changed = true;
    }
  return changed;
}

} // namespace hone
