#include "passes/recursive_kernels.h"

#include "passes/parameter_fields.h"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/CallGraph.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace hone {
namespace {

bool isLaunchedByDevice(const Function &kernel) {
  return kernel.hasAddressTaken(nullptr, false, /*IgnoreAssumeLikeCalls=*/true, /*IngoreLLVMUsed=*/true);
}

} // namespace

void RecursiveCode::add(Module &optimized) {
  const CallGraph graph(optimized);
  SmallPtrSet<const Function *, 8> unbounded;
  const auto isUnboundedCall = [&](const Instruction &instruction) {
    const auto *call = dyn_cast<CallBase>(&instruction);
    return call && (call->isIndirectCall() || unbounded.contains(call->getCalledFunction()));
  };
  // Callees come first.
  for (auto component = scc_begin(&graph); !component.isAtEnd(); ++component)
    for (const CallGraphNode *node : *component) {
      const Function *function = node->getFunction();
      if (!function || (!component.hasCycle() && none_of(instructions(*function), isUnboundedCall)))
        continue;
      unbounded.insert(function);
      if (isKernel(*function))
        kernels.insert(function->getName().str());
      reachesAnyKernel |= isKernel(*function) ? isLaunchedByDevice(*function) : !function->hasLocalLinkage();
    }
}

} // namespace hone
