#pragma once

#include <llvm/Passes/StandardInstrumentations.h>

namespace hone::pipeline {

/// Gives LLVM the options in HONE_LLVM_OPTIONS, once. Throws an Error if it does not know one.
void applyLlvmOptions();

/// What -print-after, -opt-bisect-limit, -verify-each and their like need in a pipeline. A checked build
/// always verifies. LLVM's StandardInstrumentations would also leave `optnone` functions out of the optional
/// passes.
class DebuggingAids {
public:
  DebuggingAids(llvm::LLVMContext &context, llvm::PassInstrumentationCallbacks &callbacks,
                llvm::ModuleAnalysisManager &modules);

private:
  llvm::PrintIRInstrumentation printer_;
  llvm::OptPassGateInstrumentation gate_;
  llvm::VerifyInstrumentation verifier_{false};
};

} // namespace hone::pipeline
