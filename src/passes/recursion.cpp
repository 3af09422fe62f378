#include "passes/recursion.h"

#include "passes/memory_accesses.h"
#include "passes/parameter_fields.h"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/CallGraph.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace hone {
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
    return !isKernel(function) && function.hasAddressTaken() &&
           any_of(reachableFunctions(function), callsThroughPointer);
  });
}

} // namespace hone
