#include "passes/kernel_writes.h"

#include "passes/kernel_facts.h"
#include "passes/parameter_fields.h"

#include <llvm/Analysis/ValueTracking.h>

using namespace llvm;

namespace hone {

bool KernelWrites::spares(const Value *root) const {
  const auto place = placeOf(root);
  return !anything && (place ? !buffers.contains(*place) : !variables.contains(root));
}

KernelWrites findWrites(const KernelMemory &memory) {
  KernelWrites writes{.anything = memory.opaqueWrite ? memory.opaqueWrite : memory.opaqueWait};
  for (const MemoryAccess &access : memory.accesses) {
    if (mayPoll(access) && !isOutOfReach(access))
      writes.anything = access.instruction;
    if (!access.writes)
      continue;
    SmallVector<const Value *> objects;
    getUnderlyingObjects(access.pointer, objects, nullptr, /*MaxLookup=*/0);
    for (const Value *object : objects)
      if (const auto place = placeOf(object))
        writes.buffers.insert(*place);
      else if (isa<GlobalVariable>(object))
        writes.variables.insert(object);
      else if (!isOutOfReach(object))
        writes.anything = access.instruction;
  }
  return writes;
}

std::set<Place> findFixedBuffers(const Module &module, const KernelWrites &writes) {
  const KnownFacts facts = attachedFacts(module);
  std::set<Place> fixed;
  for (const auto &[place, known] : facts)
    if (known.overlapChecked() && !writes.anything && all_of(writes.buffers, [&](const Place &written) {
          const auto writer = facts.find(written);
          return writer != facts.end() && writer->second.access == Slot::Access::Write &&
                 writer->second.fact.group != known.fact.group;
        }))
      fixed.insert(place);
  return fixed;
}

} // namespace hone
