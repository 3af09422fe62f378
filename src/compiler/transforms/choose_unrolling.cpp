// Loops are unrolled later, once their integers are narrow. This only leaves the choice in the module.

#include "compiler/ir/remarks.h"
#include "compiler/ir/tuning_facts.h"

#include <llvm/IR/PassManager.h>

using namespace llvm;

namespace hone::transforms {

ir::Refusal chooseUnrolling(Function &kernel, StringRef parameter, FunctionAnalysisManager &) {
  ir::attachUnrolling(*kernel.getParent(), parameter == "more" ? ir::Unrolling::More : ir::Unrolling::Less);
  return {};
}

} // namespace hone::transforms
