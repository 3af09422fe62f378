// Before:  kernel(ptr %in, ptr noalias %out) { load %in; store %out }
// After:   kernel(ptr %in, ptr noalias %out) { load %in, !alias.scope !read-only; store %out }
//
// nvcc makes a load read-only (ld.global.nc) if its own pointer is __restrict__. It is enough that the
// written ones are: what is written through those is reached through no other. This rests on the program's
// word, so it is only a hint (see read_only_hints.cpp). A kernel that could wait for another writer is left
// alone.

#include "compiler/analysis/memory_accesses.h"
#include "compiler/ir/aliasing_hints.h"
#include "compiler/ir/parameter_fields.h"

#include <llvm/IR/PassManager.h>

using namespace llvm;

namespace hone::optimize {

bool markReadOnly(Function &function, FunctionAnalysisManager &analyses) {
  if (!ir::isKernel(function))
    return false;
  const analysis::KernelMemory &memory = analysis::get<analysis::KernelMemory>(function, analyses);
  if (memory.opaqueWrite || memory.wait)
    return false;
  SmallPtrSet<const Value *, 4> written;
  for (const analysis::MemoryAccess &access : memory.accesses) {
    if (!access.writes)
      continue;
    if (access.mayBeAnywhere)
      return false;
    for (const auto &[root, place] : access.roots) {
      const auto *parameter = dyn_cast<Argument>(root);
      if (!parameter || !ir::isRestrict(*parameter))
        return false;
      written.insert(root);
    }
  }

  bool changed = false;
  for (const analysis::MemoryAccess &access : memory.accesses)
    if (isa<LoadInst>(access.instruction) && access.plain && !access.mayBeAnywhere && !access.roots.empty() &&
        none_of(access.roots, [&](const auto &root) { return written.contains(root.first); })) {
      ir::hintReadOnly(*access.instruction);
      changed = true;
    }
  return changed;
}

} // namespace hone::optimize
