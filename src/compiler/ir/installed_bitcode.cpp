#include "compiler/ir/installed_bitcode.h"

#include "support/error.h"

#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/SourceMgr.h>

using namespace llvm;

namespace hone::ir {

std::unique_ptr<Module> loadInstalledBitcode(const Module &user, const std::filesystem::path &path) {
  SMDiagnostic diagnostic;
  std::unique_ptr<Module> module = parseIRFile(path.string(), diagnostic, user.getContext());
  if (!module)
    fail("cannot load {}: {}; reinstall Hone", path.string(), diagnostic.getMessage().str());
  // The user's options decide the code model, the size of wchar_t and the like.
  for (NamedMDNode &node : make_early_inc_range(module->named_metadata()))
    node.eraseFromParent();
  module->setTargetTriple(user.getTargetTriple());
  module->setDataLayout(user.getDataLayout());
  return module;
}

} // namespace hone::ir
