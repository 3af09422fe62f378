#include "passes/target.h"

#include "passes/error_collector.h"
#include "passes/pass_budget.h"
#include "passes/pass_registry.h"
#include "support/environment.h"
#include "support/error.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;

namespace hone {

namespace {

/// ptxas refuses any byte outside ASCII, even in the comments where LLVM names a source.
std::string withAsciiComments(std::string ptx) {
  for (size_t at = 0; (at = ptx.find("//", at)) != std::string::npos;)
    for (; at < ptx.size() && ptx[at] != '\n'; ++at)
      if (!isASCII(ptx[at]))
        ptx[at] = '?';
  return ptx;
}

} // namespace

Target::Target(const std::string &arch, bool optimize) {
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  const Triple triple("nvptx64-nvidia-cuda");
  std::string problem;
  TargetOptions options;
  // Gives add.rn and mul.rn, which ptxas may not fuse.
  options.AllowFPOpFusion = FPOpFusion::Strict;
  options.MCOptions.MCUseDwarfDirectory = MCTargetOptions::DisableDwarfDirectory;
  // NVPTX finds the blocks' labels and its pragmas' places only in verbose mode.
  options.MCOptions.AsmVerbose = true;
  machine_.reset(TargetRegistry::lookupTarget(triple, problem)
                     ->createTargetMachine(triple, "sm_" + arch, "+ptx90", options, std::nullopt,
                                           std::nullopt,
                                           optimize ? CodeGenOptLevel::Aggressive : CodeGenOptLevel::None));
}

Target::~Target() = default;

void Target::run(Module &module, std::span<const Step> steps, const std::set<std::string> &disabled) const {
  const ErrorCollector errors(module.getContext());
  // It takes vector loads apart, and loses the mark of __ldg as it does.
  PassInstrumentationCallbacks filter;
  filter.registerShouldRunOptionalPassCallback(
      [](StringRef pass, const Any &) { return pass != "VectorCombinePass"; });
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
  PassBuilder builder(machine_.get(), PipelineTuningOptions(), std::nullopt, &filter);
  registerPasses(builder);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);

  const bool dump = environmentValue("HONE_DUMP_IR").has_value();
  for (const Step &step : steps) {
    if (disabled.contains(std::string(step.name)))
      continue;
    ModulePassManager passes;
    cantFail(builder.parsePassPipeline(passes, step.passes));
    passes.run(module, modules);
    if (dump)
      errs() << "; after " << step.passes << "\n" << module;
  }
  errors.check();
}

std::string Target::emitPtx(Module &module) const {
  std::string problems;
  if (raw_string_ostream stream(problems); verifyModule(module, &stream))
    fail("internal error, please report it: the optimised device code is not valid: {}", problems);

  const ErrorCollector errors(module.getContext());
  SmallString<0> ptx;
  {
    raw_svector_ostream stream(ptx);
    const PassBudget budget(module);
    legacy::PassManager passes;
    passes.add(new TargetLibraryInfoWrapperPass(machine_->getTargetTriple()));
    machine_->addPassesToEmitFile(passes, stream, nullptr, CodeGenFileType::AssemblyFile);
    passes.run(module);
  }
  errors.check();
  return withAsciiComments(ptx.str().str());
}

} // namespace hone
