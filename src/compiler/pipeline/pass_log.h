#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/IR/Module.h>

namespace hone::pipeline {

/// Runs a pass, which returns whether it changed anything. If HONE_PASS_LOG names a file, that gets a line
/// "PASS FUNCTION" for each function that the pass has changed.
bool runLogged(llvm::StringRef name, llvm::Function &function, llvm::function_ref<bool()> pass);
bool runLogged(llvm::StringRef name, llvm::Module &module, llvm::function_ref<bool()> pass);

} // namespace hone::pipeline
