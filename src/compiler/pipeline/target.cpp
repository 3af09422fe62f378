#include "compiler/pipeline/target.h"

#include "compiler/ir/parameter_fields.h"
#include "compiler/ir/remarks.h"
#include "compiler/pipeline/debugging_aids.h"
#include "compiler/pipeline/error_collector.h"
#include "compiler/pipeline/pass_filter.h"
#include "compiler/pipeline/pass_registry.h"
#include "support/environment.h"
#include "support/error.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/CodeGen/TargetLowering.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;

namespace hone::pipeline {

namespace {

/// Sets one of the choices that LLVM offers only as options of the process, and leaves it for the host side
/// as it was.
class ScopedFlag {
public:
  ScopedFlag(StringRef name, bool value)
      : option_(*static_cast<cl::opt<bool> *>(cl::getRegisteredOptions().lookup(name))), saved_(option_) {
    option_ = value;
  }
  ~ScopedFlag() { option_ = saved_; }

private:
  cl::opt<bool> &option_;
  bool saved_;
};

/// With short pointers, the back end fails on the address of a struct that a function takes by value. And it
/// would grow the stack with instructions that nvcc never emits.
bool needsLongPointers(const Function &function) {
  const auto isByValue = [](const Argument &parameter) { return parameter.hasByValAttr(); };
  return (!function.isDeclaration() && !ir::isKernel(function) && any_of(function.args(), isByValue)) ||
         any_of(instructions(function), [](const Instruction &instruction) {
           return isa<AllocaInst>(instruction) && !cast<AllocaInst>(instruction).isStaticAlloca();
         });
}

/// ptxas refuses any byte outside ASCII, even in the comments where LLVM names a source.
std::string withAsciiComments(std::string ptx) {
  for (size_t at = 0; (at = ptx.find("//", at)) != std::string::npos;)
    for (; at < ptx.size() && ptx[at] != '\n'; ++at)
      if (!isASCII(ptx[at]))
        ptx[at] = '?';
  return ptx;
}

} // namespace

Target::Target(const std::string &arch, bool optimize, bool shortPointers) {
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  applyLlvmOptions();
  const Triple triple("nvptx64-nvidia-cuda");
  std::string problem;
  TargetOptions options;
  // Gives add.rn and mul.rn, which ptxas may not fuse.
  options.AllowFPOpFusion = FPOpFusion::Strict;
  options.MCOptions.MCUseDwarfDirectory = MCTargetOptions::DisableDwarfDirectory;
  // NVPTX finds the blocks' labels and its pragmas' places only in verbose mode.
  options.MCOptions.AsmVerbose = true;
  const ScopedFlag width("nvptx-short-ptr", shortPointers);
  machine_.reset(TargetRegistry::lookupTarget(triple, problem)
                     ->createTargetMachine(triple, "sm_" + arch, "+ptx90", options, std::nullopt,
                                           std::nullopt,
                                           optimize ? CodeGenOptLevel::Aggressive : CodeGenOptLevel::None));
}

Target::~Target() = default;

Target::Target(const std::string &arch, Module &module)
    : Target(arch, true, none_of(module, needsLongPointers)) {
  module.setDataLayout(machine_->createDataLayout());
}

void Target::run(Module &module, std::span<const Step> steps, const std::set<std::string> &disabled) const {
  const ErrorCollector errors(module.getContext());
  // See sink_into_branches.cpp.
  const ScopedFlag sinking("instcombine-code-sinking", false);
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
  PassInstrumentationCallbacks callbacks;
  filterPasses(callbacks, disabled);
  DebuggingAids aids(module, callbacks);
  PassBuilder builder(machine_.get(), PipelineTuningOptions(), std::nullopt, &callbacks);
  registerPasses(builder);
  if (disabled.contains(aliasSpacesName))
    functions.registerPass([&] {
      AAManager aliases;
      cantFail(builder.parseAAPipeline(aliases, "basic-aa,scoped-noalias-aa,globals-aa"));
      return aliases;
    });
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);

  const bool dump = environmentValue("HONE_DUMP_IR").has_value();
  for (const Step &step : steps) {
    ModulePassManager passes;
    cantFail(builder.parsePassPipeline(passes, step));
    passes.run(module, modules);
    if (dump)
      errs() << "; after " << step << "\n" << module;
  }
  errors.check();
}

std::string Target::emitPtx(Module &module, const std::set<std::string> &disabled) const {
  // Under -G the program has it too, and ptxas expects it.
  if (ir::isExplained(module) && machine_->getOptLevel() != CodeGenOptLevel::None)
    StripDebugInfo(module);
  std::string problems;
  if (raw_string_ostream stream(problems); verifyModule(module, &stream))
    throw InternalError("the optimised device code is not valid: " + problems);

  // The bypass has its place in the pipeline. The back end has no switch for its own, only this table.
  for (const Function &function : module)
    const_cast<DenseMap<unsigned, unsigned> &>(
        machine_->getSubtargetImpl(function)->getTargetLowering()->getBypassSlowDivWidths())
        .clear();

  const ErrorCollector errors(module.getContext());
  SmallString<0> ptx;
  {
    raw_svector_ostream stream(ptx);
    const BackEndFilter filter(module.getContext(), disabled);
    legacy::PassManager passes;
    passes.add(new TargetLibraryInfoWrapperPass(machine_->getTargetTriple()));
    machine_->addPassesToEmitFile(passes, stream, nullptr, CodeGenFileType::AssemblyFile);
    passes.run(module);
  }
  errors.check();
  return withAsciiComments(ptx.str().str());
}

} // namespace hone::pipeline
