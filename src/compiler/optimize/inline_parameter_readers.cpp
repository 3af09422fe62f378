// Before:  kernel(Settings s) { step(s); }                   every thread copies s to its stack
// After:   kernel(Settings s) { ... s.weights[k] ... }       it reads the constant bank
//
// A struct parameter whose address goes to a call needs a copy in local memory, however large it is. That
// costs more than a copy of any callee's code.

#include "compiler/analysis/memory_accesses.h"
#include "compiler/ir/parameter_fields.h"

#include <llvm/Analysis/InlineCost.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace hone::optimize {
namespace {

constexpr unsigned maxInstructions = 30000;
/// A smaller struct is copied as quickly as it would be passed.
constexpr uint64_t leastBytes = 32;

bool readsParameter(CallBase &call) {
  Function *callee = call.getCalledFunction();
  if (!callee || callee->isDeclaration() || callee->isInterposable() || call.isNoInline())
    return false;
  return any_of(call.args(),
                [&](const Use &argument) {
                  const auto *parameter = dyn_cast<Argument>(getUnderlyingObjectAggressive(argument));
                  return parameter && parameter->hasByValAttr() &&
                         parameter->getPassPointeeByValueCopySize(call.getDataLayout()) >= leastBytes &&
                         call.onlyReadsMemory(argument.getOperandNo());
                }) &&
         !analysis::isRecursive(*callee) && isInlineViable(*callee).isSuccess();
}

} // namespace

bool inlineParameterReaders(Module &module, ModuleAnalysisManager &) {
  bool changed = false;
  for (Function &kernel : make_filter_range(module, ir::isKernel)) {
    SmallVector<CallBase *> calls;
    for (Instruction &instruction : instructions(kernel))
      if (auto *call = dyn_cast<CallBase>(&instruction))
        calls.push_back(call);
    while (!calls.empty()) {
      CallBase &call = *calls.pop_back_val();
      InlineFunctionInfo inlined;
      if (readsParameter(call) &&
          kernel.getInstructionCount() + call.getCalledFunction()->getInstructionCount() <= maxInstructions &&
          InlineFunction(call, inlined, /*MergeAttributes=*/true).isSuccess()) {
        append_range(calls, inlined.InlinedCallSites);
        changed = true;
      }
    }
  }
  return changed;
}

} // namespace hone::optimize
