#include "compiler/analysis/kernel_writes.h"

#include "compiler/ir/parameter_fields.h"

#include <llvm/Analysis/ValueTracking.h>

using namespace llvm;

namespace hone::analysis {

bool KernelWrites::spares(const Value *root) const {
  const auto place = ir::placeOf(root);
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
      if (const auto place = ir::placeOf(object))
        writes.buffers.insert(*place);
      else if (isa<GlobalVariable>(object))
        writes.variables.insert(object);
      else if (!isOutOfReach(object))
        writes.anything = access.instruction;
  }
  return writes;
}

std::set<protocol::Place> findFixedBuffers(const Module &module, const KernelWrites &writes) {
  const ir::KnownFacts facts = ir::attachedFacts(module);
  std::set<protocol::Place> fixed;
  for (const auto &[place, known] : facts)
    if (known.overlapChecked() && !writes.anything &&
        all_of(writes.buffers, [&](const protocol::Place &written) {
          const auto writer = facts.find(written);
          return writer != facts.end() && writer->second.access == protocol::Slot::Access::Write &&
                 writer->second.fact.group != known.fact.group;
        }))
      fixed.insert(place);
  return fixed;
}

std::optional<Groups> groupsOf(const MemoryAccess &access, const ir::KnownFacts &facts) {
  Groups groups;
  for (const auto &[root, place] : access.roots) {
    const auto known = facts.find(place);
    // Folding or inlining may show a write through a pointer that the runtime takes to be only read.
    if (known == facts.end() ||
        known->second.access < (access.writes ? protocol::Slot::Access::Write : protocol::Slot::Access::Read))
      return std::nullopt;
    groups.set(known->second.fact.group);
  }
  return access.mayBeAnywhere ? std::nullopt : std::optional(groups);
}

} // namespace hone::analysis
