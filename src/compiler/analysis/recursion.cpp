#include "compiler/analysis/recursion.h"

#include "compiler/analysis/memory_accesses.h"
#include "compiler/ir/parameter_fields.h"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/CallGraph.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace hone::analysis {
namespace {

bool callsThroughPointer(const Function *function) {
  return any_of(instructions(function), [](const Instruction &instruction) {
    const auto *call = dyn_cast<CallBase>(&instruction);
    return call && call->isIndirectCall();
  });
}

} // namespace

bool hasRecursion(Module &module) {
  const CallGraph graph(module);
  for (auto component = scc_begin(&graph); !component.isAtEnd(); ++component)
    if (component.hasCycle())
      return true;
  return any_of(module, [](Function &function) {
    return !ir::isKernel(function) && function.hasAddressTaken() &&
           any_of(reachableFunctions(function), callsThroughPointer);
  });
}

} // namespace hone::analysis
