// Before:  hit(ptr byval(%Ray) %ray)                    After:  hit(float %x, float %y, ...)
//
// A struct that is handed to a function which is not inlined goes through local memory, where nvcc's stays in
// registers. LLVM takes such a parameter apart only if two of its fields are read.

#include <llvm/Analysis/CGSCCPassManager.h>
#include <llvm/Transforms/IPO/ArgumentPromotion.h>

using namespace llvm;

namespace hone::optimize {

bool passInRegisters(Module &module, ModuleAnalysisManager &analyses) {
  constexpr unsigned maxFields = 16;
  return !createModuleToPostOrderCGSCCPassAdaptor(ArgumentPromotionPass(maxFields))
              .run(module, analyses)
              .areAllPreserved();
}

} // namespace hone::optimize
