#include "compiler/pipeline/pass_registry.h"

#include <llvm/Plugins/PassPlugin.h>

extern "C" [[gnu::visibility("default")]] llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "Hone", HONE_VERSION, hone::pipeline::registerPasses};
}
