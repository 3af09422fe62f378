// Asks ptxas to fit a number of blocks on a multiprocessor, and to keep what it must spill for that in the
// shared memory which they leave over. A spill there costs no traffic to the L2.

#include "compiler/analysis/cost.h"
#include "compiler/ir/launch_plan.h"
#include "compiler/ir/remarks.h"
#include "compiler/schedule/shapes.h"

#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace hone::transforms {

/// The parameter is the number of blocks.
ir::Refusal spillToShared(Function &kernel, StringRef parameter, FunctionAnalysisManager &) {
  Module &module = *kernel.getParent();
  if (any_of(schedule::sharedVariablesOf(module), std::mem_fn(&GlobalVariable::isDeclaration)))
    return protocol::Remark{"it has dynamic shared memory", "", "give its arrays a fixed size"};
  for (Instruction &instruction : instructions(kernel))
    if (analysis::callsFunction(instruction))
      return ir::refuse(instruction, "ptxas cannot spill to shared memory around a call",
                        "let the function be inlined");
  // ptxas lays the spills out for a block of a known size.
  const protocol::Formula threads = ir::launchShapeOf(kernel).blockThreads();
  const uint64_t most = ir::attachedLaunch(module).evaluate(threads).value_or(1);
  ir::addPrecondition(module, {isAtMost(threads, most), "it was made for smaller blocks"});
  kernel.removeFnAttr("nvvm.reqntid");
  kernel.removeFnAttr("nvvm.maxnreg");
  kernel.addFnAttr("nvvm.maxntid", std::to_string(most));
  kernel.addFnAttr("nvvm.minctasm", parameter);
  IRBuilder<> builder(&*kernel.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  builder.CreateCall(InlineAsm::get(FunctionType::get(builder.getVoidTy(), false),
                                    ".pragma \"enable_smem_spilling\";", "", /*hasSideEffects=*/true));
  return {};
}

} // namespace hone::transforms
