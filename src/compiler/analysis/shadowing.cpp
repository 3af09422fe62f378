#include "compiler/analysis/shadowing.h"

#include "compiler/analysis/address_identity.h"
#include "compiler/analysis/memory_accesses.h"
#include "compiler/analysis/thread_relations.h"

#include "compiler/ir/kernel_facts.h"
#include "compiler/ir/parameter_fields.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/CycleAnalysis.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace hone::analysis {
namespace {

/// Why two runs may differ or leave traces, even on copies of the buffers.
StringRef refuseSecondRun(Function &kernel, const KernelMemory &memory, const ThreadRelations &relations) {
  if (const Obstacle obstacle = relations.againstReordering())
    return obstacle.reason;
  if (findPlaceOrTimeRead(kernel))
    return "it may ask where or when it runs";
  const auto mayBypassCopies = [](const MemoryAccess &access) {
    return access.mayBeAnywhere &&
           (access.writes || !isa<GlobalVariable>(getUnderlyingObjectAggressive(access.pointer)));
  };
  return memory.opaqueRead || any_of(memory.accesses, mayBypassCopies)
             ? "it writes a variable, or uses pointers that are not its arguments"
             : "";
}

bool isMovable(Function &kernel, const protocol::Place &place) {
  Argument &parameter = *kernel.getArg(place.index);
  const auto onlyAddresses = [](const Value &pointer) {
    return pointer.getType()->isPointerTy() &&
           !findAddressObserver(pointer, [](const User &) { return true; });
  };
  if (!parameter.hasByValAttr())
    return onlyAddresses(parameter);
  const ir::ParameterUses uses = ir::usesOfStruct(parameter);
  return !uses.escapes && !uses.isCopied && all_of(uses.reads, [&](const ir::FieldRead &read) {
    const auto size = static_cast<int64_t>(kernel.getDataLayout().getTypeStoreSize(read.load->getType()));
    if (!read.indices.empty())
      return size < place.size;
    return read.offset + size <= place.offset || read.offset >= place.offset + place.size ||
           (ir::placeOf(read.load) == place && onlyAddresses(*read.load));
  });
}

/// Whether no data can make it fault or hang.
bool isOblivious(Function &kernel, const KernelMemory &memory, const CycleInfo &cycles) {
  SmallSetVector<const Value *, 32> data;
  for (const MemoryAccess &access : memory.accesses)
    if (const auto *parameter = dyn_cast<Argument>(getUnderlyingObjectAggressive(access.pointer));
        !parameter || !parameter->hasByValAttr())
      data.insert(access.instruction);
  bool steers = false;
  for (size_t next = 0; next < data.size(); ++next) {
    data.insert_range(data[next]->users());
    // Any choice between ways may then depend on it.
    if (cast<Instruction>(data[next])->isTerminator() && !std::exchange(steers, true))
      for (BasicBlock &block : kernel)
        if (const Cycle *cycle = cycles.getCycle(&block);
            !cycle || cycle->getHeader() != &block || !block.hasNPredecessors(2))
          data.insert_range(make_pointer_range(block.phis()));
  }
  const auto endsLoop = [&](const Instruction *branch) {
    const Cycle *cycle = cycles.getCycle(branch->getParent());
    return cycle &&
           any_of(successors(branch), [&](const BasicBlock *next) { return !cycle->contains(next); });
  };
  return all_of(reachableFunctions(kernel),
                [&](const Function *function) {
                  return function == &kernel ||
                         (function->isDeclaration() &&
                          !(steers && (function->doesNotReturn() || function->getName() == "__assertfail")));
                }) &&
         none_of(data, [&](const Value *value) {
           const auto *instruction = cast<Instruction>(value);
           return value->getType()->isPointerTy() || (instruction->isTerminator() && endsLoop(instruction)) ||
                  isa<AnyMemIntrinsic>(value);
         });
}

} // namespace

protocol::Shadowing describeShadowing(Function &kernel, FunctionAnalysisManager &analyses) {
  const KernelMemory &memory = get<KernelMemory>(kernel, analyses);
  protocol::Shadowing shadowing{
      .refusal = refuseSecondRun(kernel, memory, get<ThreadRelations>(kernel, analyses)).str()};
  if (!shadowing.refusal.empty())
    return shadowing;
  std::map<protocol::Place, bool> isWritten;
  for (const MemoryAccess &access : memory.accesses)
    for (const auto &[root, place] : access.roots)
      isWritten[place] |= access.writes;
  for (const auto &[place, written] : isWritten)
    shadowing.buffers.push_back(
        {place, written, isMovable(kernel, place), ir::attachedExtent(*kernel.getParent(), place)});
  shadowing.isOblivious = isOblivious(kernel, memory, analyses.getResult<CycleAnalysis>(kernel));
  return shadowing;
}

} // namespace hone::analysis
