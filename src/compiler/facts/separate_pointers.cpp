// Before:  %x = load %in            After:  %x = load %in, !alias.scope !in, !noalias !out, !invariant.load
//          store %x, %out                   store %x, %out, !alias.scope !out, !noalias !in
//
// Scopes, unlike a noalias parameter, say nothing about calls, so no access moves across a barrier. An access
// gets none if it is volatile or atomic, or if its pointer may have come from anywhere but the launch.
// A load becomes read-only (ld.global.nc) if no thread of this kernel can write its group, and the kernel
// has no means of waiting for another writer.

#include "compiler/analysis/kernel_writes.h"
#include "compiler/ir/aliasing_hints.h"
#include "compiler/ir/kernel_facts.h"
#include "compiler/ir/parameter_fields.h"

#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/PassManager.h>

using namespace llvm;

namespace hone::facts {
namespace {

using analysis::Groups;

void addScopes(Instruction &instruction, const Groups &groups, const std::map<unsigned, MDNode *> &scopes) {
  SmallVector<Metadata *> inside;
  SmallVector<Metadata *> outside;
  for (const auto &[group, scope] : scopes)
    (groups.test(group) ? inside : outside).push_back(scope);
  ir::addAliasScopes(instruction, LLVMContext::MD_alias_scope, inside);
  ir::addAliasScopes(instruction, LLVMContext::MD_noalias, outside);
}

} // namespace

bool separatePointers(Function &function, FunctionAnalysisManager &analyses) {
  if (!ir::isKernel(function))
    return false;
  const ir::KnownFacts facts = ir::attachedFacts(*function.getParent());
  MDBuilder builder(function.getContext());
  MDNode *domain = builder.createAnonymousAliasScopeDomain("launch");
  std::map<unsigned, MDNode *> scopes;
  for (const auto &[place, known] : facts)
    if (known.overlapChecked() && !scopes.contains(known.fact.group))
      scopes[known.fact.group] =
          builder.createAnonymousAliasScope(domain, "group" + std::to_string(known.fact.group));
  if (scopes.empty())
    return false;

  const analysis::KernelMemory &memory = analysis::get<analysis::KernelMemory>(function, analyses);
  Groups mayChange = memory.opaqueWrite || memory.wait ? ~Groups() : Groups();
  for (const analysis::MemoryAccess &access : memory.accesses)
    if (access.writes)
      mayChange |= analysis::groupsOf(access, facts).value_or(~Groups());

  for (const analysis::MemoryAccess &access : memory.accesses) {
    Instruction &instruction = *access.instruction;
    const std::optional<Groups> groups = analysis::groupsOf(access, facts);
    // One set of scopes could not describe both sides of a copy.
    if (!groups || !access.plain || !isa<LoadInst, StoreInst>(instruction))
      continue;
    addScopes(instruction, *groups, scopes);
    if (!access.writes && groups->any() && (*groups & mayChange).none())
      instruction.setMetadata(LLVMContext::MD_invariant_load, MDNode::get(function.getContext(), {}));
  }
  return true;
}

} // namespace hone::facts
