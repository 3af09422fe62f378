// Before:  kernel { call @List::trace(...) }        After:  kernel "nvvm.maxnreg"="64" { ... }
//
// Where a kernel can recurse, ptxas keeps the calling convention throughout, which takes two registers for
// each long-lived value. With the methods inlined, a ray tracer went from nvcc's 56 registers to 250, which
// fails to launch in blocks of over 256 threads. Under a cap ptxas spills instead, coldest values first.

#include "compiler/analysis/memory_accesses.h"
#include "compiler/ir/parameter_fields.h"
#include "compiler/virtual_calls/class_table.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PassManager.h>

using namespace llvm;

namespace hone::virtual_calls {
namespace {

/// The most registers with which a block of any size fits.
constexpr StringLiteral registers = "64";

bool recursesThroughMethod(const Function *function) {
  return any_of(instructions(function), [](const Instruction &instruction) {
    const auto *call = dyn_cast<CallBase>(&instruction);
    return call && call->hasFnAttr(ClassTable::methodCall) && call->getCalledFunction() &&
           analysis::isRecursive(*call->getCalledFunction());
  });
}

} // namespace

bool capRecursiveKernels(Function &function, FunctionAnalysisManager &) {
  const auto has = [&](StringRef bound) { return function.hasFnAttribute(bound); };
  if (!ir::isKernel(function) || has("nvvm.maxnreg") || has("nvvm.maxntid") || has("nvvm.reqntid") ||
      none_of(analysis::reachableFunctions(function), recursesThroughMethod))
    return false;
  function.addFnAttr("nvvm.maxnreg", registers);
  return true;
}

} // namespace hone::virtual_calls
