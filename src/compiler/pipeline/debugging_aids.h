#pragma once

#include <llvm/Passes/StandardInstrumentations.h>

namespace hone::pipeline {

/// Gives LLVM the options in HONE_LLVM_OPTIONS, once. Throws an Error if it does not know one.
void applyLlvmOptions();

/// Verifies the module now, and makes it a fatal error, which names the pass, if one leaves invalid IR. After
/// a pass it verifies only the unit that this was given. LLVM's own instrumentation verifies the whole module
/// for each component of the call graph, which takes quadratic time.
void verifyAfterEachPass(const llvm::Module &module, llvm::PassInstrumentationCallbacks &callbacks);

/// What -print-after, -opt-bisect-limit, -verify-each and their like need in a pipeline. A checked build
/// always verifies. LLVM's StandardInstrumentations would also leave `optnone` functions out of the optional
/// passes.
class DebuggingAids {
public:
  DebuggingAids(const llvm::Module &module, llvm::PassInstrumentationCallbacks &callbacks);

private:
  llvm::PrintIRInstrumentation printer_;
  llvm::OptPassGateInstrumentation gate_;
};

} // namespace hone::pipeline
