// Before:  kernel(Settings s) { int tile[8]; step(s, [&] { ... tile ... }); }      all three on the stack
// After:   kernel(Settings s) { ... s.weights[k] ... tile0 ... }                   constants and registers
//
// LLVM's inliner weighs a call as a CPU's. On a GPU, all that a call is given by reference goes through local
// memory, and a struct parameter is copied there whole. So tuned code counts on nvcc, which inlines nearly
// all.

#include "compiler/analysis/memory_accesses.h"
#include "compiler/ir/parameter_fields.h"

#include <llvm/Analysis/InlineAdvisor.h>
#include <llvm/Analysis/ReplayInlineAdvisor.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>

using namespace llvm;

namespace hone::optimize {
namespace {

/// In instructions. Functions that inline each other would grow by powers, as the rounds of a hash do.
constexpr unsigned maxKernelSize = 30000, maxFunctionSize = 4000;

class Advisor : public InlineAdvisor {
public:
  Advisor(Module &module, FunctionAnalysisManager &analyses, InlineParams limits, InlineContext context)
      : InlineAdvisor(module, analyses, context), usual_(module, analyses, limits, context) {}

private:
  std::unique_ptr<InlineAdvice> getAdviceImpl(CallBase &call) override {
    std::unique_ptr<InlineAdvice> advice = usual_.getAdvice(call);
    if (advice->isInliningRecommended() || !fits(call))
      return advice;
    advice->recordUnattemptedInlining();
    return std::make_unique<InlineAdvice>(this, call, getCallerORE(call), /*IsInliningRecommended=*/true);
  }

  bool fits(CallBase &call) {
    Function &caller = *call.getCaller(), &callee = *call.getCalledFunction();
    const auto libraryOf = [&](Function &function) -> const TargetLibraryInfo & {
      return FAM.getResult<TargetLibraryAnalysis>(function);
    };
    // The program has sized its stack for nvcc's frames, which a recursive function must not outgrow.
    return !getAttributeBasedInliningDecision(call, &callee, FAM.getResult<TargetIRAnalysis>(callee),
                                              libraryOf) &&
           caller.getInstructionCount() + callee.getInstructionCount() <=
               (ir::isKernel(caller) ? maxKernelSize : maxFunctionSize) &&
           isInlineViable(callee).isSuccess() && !analysis::isRecursive(callee) &&
           !analysis::isRecursive(caller);
  }

  DefaultInlineAdvisor usual_;
};

InlineAdvisor *createAdvisor(Module &module, FunctionAnalysisManager &analyses, InlineParams limits,
                             InlineContext context) {
  return new Advisor(module, analyses, limits, context);
}

} // namespace

/// It changes nothing itself, but advises each later run of LLVM's inliner.
bool inlineLarge(Module &module, ModuleAnalysisManager &analyses) {
  analyses.registerPass([] { return PluginInlineAdvisorAnalysis(createAdvisor); });
  analyses.getResult<InlineAdvisorAnalysis>(module).tryCreate(
      getInlineParams(), InliningAdvisorMode::Default, {},
      {ThinOrFullLTOPhase::None, InlinePass::CGSCCInliner});
  return false;
}

} // namespace hone::optimize
