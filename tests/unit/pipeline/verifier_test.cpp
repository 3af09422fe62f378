#include "compiler/pipeline/debugging_aids.h"

#include <gtest/gtest.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/SourceMgr.h>

using namespace llvm;

namespace hone::pipeline {
namespace {

/// Makes the function's last instruction use its own result.
void breakFunction(Function &function) {
  Instruction *last = function.back().getTerminator()->getPrevNode();
  last->setOperand(0, last);
}

/// A pass for any unit, which does not even admit to a change.
struct Breaker : PassInfoMixin<Breaker> {
  static StringRef name() { return "breaker"; }
  static Function &functionOf(Module &module) { return *module.begin(); }
  static Function &functionOf(LazyCallGraph::SCC &component) { return component.begin()->getFunction(); }
  static Function &functionOf(Function &function) { return function; }
  static Function &functionOf(Loop &loop) { return *loop.getHeader()->getParent(); }

  template <class Unit> PreservedAnalyses run(Unit &unit, auto &...) {
    breakFunction(functionOf(unit));
    return PreservedAnalyses::all();
  }
};

template <class Manager> void registerBreaker(PassBuilder &builder) {
  builder.registerPipelineParsingCallback(
      [](StringRef name, Manager &passes, ArrayRef<PassBuilder::PipelineElement>) {
        if (name == Breaker::name())
          passes.addPass(Breaker());
        return name == Breaker::name();
      });
}

void runVerified(StringRef pipeline, bool breaksInput = false) {
  LLVMContext context;
  SMDiagnostic diagnostic;
  const std::unique_ptr<Module> module = parseAssemblyString(R"(
    define i32 @victim(ptr %flag, i32 %x) {
      br label %loop
    loop:
      %again = load volatile i1, ptr %flag
      br i1 %again, label %loop, label %done
    done:
      %y = add i32 %x, 1
      ret i32 %y
    })",
                                                             diagnostic, context);
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
  PassInstrumentationCallbacks callbacks;
  if (breaksInput)
    breakFunction(*module->begin());
  verifyAfterEachPass(*module, callbacks);
  PassBuilder builder(nullptr, PipelineTuningOptions(), std::nullopt, &callbacks);
  registerBreaker<ModulePassManager>(builder);
  registerBreaker<CGSCCPassManager>(builder);
  registerBreaker<FunctionPassManager>(builder);
  registerBreaker<LoopPassManager>(builder);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  ModulePassManager passes;
  cantFail(builder.parsePassPipeline(passes, pipeline));
  passes.run(*module, modules);
}

TEST(VerifierDeathTest, NamesThePassThatLeavesInvalidIr) {
  runVerified("globaldce,cgscc(inline,function(loop(indvars),dce))");
  for (const char *pipeline : {"globaldce,breaker,globalopt", "cgscc(inline,breaker,inline)",
                               "function(dce,breaker,dce)", "function(loop(indvars,breaker,indvars))"})
    EXPECT_DEATH(runVerified(pipeline), "the pass breaker has left invalid IR: .*%y = add i32 %y")
        << pipeline;
}

TEST(VerifierDeathTest, BlamesNoPassForInvalidInput) {
  EXPECT_DEATH(runVerified("globaldce", /*breaksInput=*/true), "invalid before the first pass");
}

} // namespace
} // namespace hone::pipeline
