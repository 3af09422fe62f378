#include "compiler/analysis/synchronization.h"

#include "compiler/analysis/memory_accesses.h"
#include "compiler/analysis/module_state.h"
#include "compiler/ir/address_spaces.h"
#include "compiler/ir/inline_ptx.h"
#include "compiler/ir/parameter_fields.h"

#include <llvm/IR/CFG.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace hone::analysis {
namespace {

struct Effects {
  bool writesGlobal = false;
  /// It meets other threads of the block or the cluster.
  bool meets = false;
  /// It may wait for any writer: another block, another kernel or the host.
  bool waits = false;

  void operator|=(const Effects &other) {
    writesGlobal |= other.writesGlobal;
    meets |= other.meets;
    waits |= other.waits;
  }
};

Effects effectsOfIntrinsic(StringRef name) {
  const auto hasAny = [&](std::initializer_list<StringRef> words) {
    return any_of(words, [&](StringRef word) { return name.contains(word); });
  };
  // These concern only shared memory, or the order of the asynchronous units.
  const bool isLocal = hasAny({"mbarrier", "wgmma", "fence.proxy", "tcgen05"});
  return {.meets = hasAny({"bar.", "barrier"}),
          .waits = hasAny({"griddepcontrol", "membar"}) ||
                   (!isLocal && hasAny({"fence", ".acquire", "atom.", "nvvm.atomic"}))};
}

/// Without those of the function that it calls, if that is in the module.
Effects ownEffectsOf(Instruction &instruction) {
  Effects effects{.waits = isa<FenceInst>(instruction)};
  const SmallVector<MemoryAccess, 2> accesses = accessesOf(instruction);
  for (const MemoryAccess &access : accesses) {
    const bool isGlobal = !isOutOfReach(access);
    const bool signals = mayPoll(access) || (!access.plain && isa<StoreInst>(instruction));
    effects |= {.writesGlobal = isGlobal && access.writes,
                .meets = signals && mayBeIn(access, ir::sharedSpace),
                .waits = isGlobal && mayPoll(access)};
  }
  const auto *call = dyn_cast<CallBase>(&instruction);
  if (!call || !accesses.empty())
    return effects;
  if (call->isInlineAsm()) {
    const ptx::Effects statement = ir::inlinePtxEffects(instruction);
    return {.writesGlobal = statement.has(ptx::Effect::WritesGlobal),
            .meets = statement.has(ptx::Effect::Barrier),
            .waits = statement.has(ptx::Effect::Acquires)};
  }
  const Function *callee = call->getCalledFunction();
  if (callee && callee->isIntrinsic())
    return effectsOfIntrinsic(callee->getName());
  effects.waits = !callee || (callee->isDeclaration() && !call->onlyReadsMemory() && !isSystemCall(*callee));
  return effects;
}

Effects effectsOf(Function &function) {
  Effects effects;
  for (Function *reached : reachableFunctions(function))
    for (Instruction &instruction : instructions(reached))
      effects |= ownEffectsOf(instruction);
  return effects;
}

} // namespace

bool synchronizes(Function &function) {
  const Effects effects = effectsOf(function);
  return effects.meets || effects.waits;
}

void LaterInstructions::add(const Instruction &earlier) {
  const auto [entry, isNew] = earliest_.try_emplace(earlier.getParent(), &earlier);
  if (!isNew && earlier.comesBefore(entry->second))
    entry->second = &earlier;
  SmallVector<const BasicBlock *> pending(successors(earlier.getParent()));
  while (!pending.empty())
    if (const BasicBlock *block = pending.pop_back_val(); wholeBlocks_.insert(block).second)
      append_range(pending, successors(block));
}

bool LaterInstructions::contains(const Instruction &instruction) const {
  const Instruction *earliest = earliest_.lookup(instruction.getParent());
  return wholeBlocks_.contains(instruction.getParent()) || (earliest && earliest->comesBefore(&instruction));
}

LaterInstructions findSynchronizedCode(Function &function) {
  LaterInstructions afterWrites, synchronized;
  SmallVector<const Instruction *> barriers;
  DenseMap<Function *, Effects> callees;
  // A device function's caller may have written.
  bool publishes = !ir::isKernel(function);
  for (Instruction &instruction : instructions(function)) {
    Effects effects = ownEffectsOf(instruction);
    if (auto *call = dyn_cast<CallBase>(&instruction); call && call->getCalledFunction()) {
      const auto [known, isNew] = callees.try_emplace(call->getCalledFunction());
      if (isNew)
        known->second = effectsOf(*known->first);
      effects |= known->second;
    }
    if (effects.writesGlobal)
      afterWrites.add(instruction);
    if (effects.waits)
      synchronized.add(instruction);
    if (effects.meets)
      barriers.push_back(&instruction);
    publishes |= effects.writesGlobal && effects.meets;
  }
  // The writer and the reader may come to different instructions of one barrier.
  if (publishes ||
      any_of(barriers, [&](const Instruction *barrier) { return afterWrites.contains(*barrier); }))
    for (const Instruction *barrier : barriers)
      synchronized.add(*barrier);
  return synchronized;
}

} // namespace hone::analysis
