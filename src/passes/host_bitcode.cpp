#include "passes/host_bitcode.h"

#include "support/error.h"

#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/SourceMgr.h>

using namespace llvm;

namespace hone {

std::unique_ptr<Module> loadHostBitcode(const Module &host, const std::filesystem::path &path) {
  SMDiagnostic diagnostic;
  std::unique_ptr<Module> module = parseIRFile(path.string(), diagnostic, host.getContext());
  if (!module)
    fail("cannot load {}: {}; reinstall Hone", path.string(), diagnostic.getMessage().str());
  // The user's options decide the code model, the size of wchar_t and the like.
  for (NamedMDNode &node : make_early_inc_range(module->named_metadata()))
    node.eraseFromParent();
  module->setTargetTriple(host.getTargetTriple());
  module->setDataLayout(host.getDataLayout());
  return module;
}

} // namespace hone
