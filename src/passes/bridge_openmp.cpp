// Before:  declare @__kmpc_barrier
// After:   define internal @hone.__kmpc_barrier { call @GOMP_barrier }

#include "passes/bridge_openmp.h"

#include "passes/host_bitcode.h"
#include "shim/openmp_limits.h"
#include "support/error.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/Linker/Linker.h>

using namespace llvm;

namespace hone {
namespace {

bool isCovered(const Function &call, const Module &bridge) {
  const auto capturesTooMuch = [](const User *fork) {
    return cast<ConstantInt>(fork->getOperand(1))->getZExtValue() > maxOpenMpCaptures;
  };
  return bridge.getFunction(call.getName()) &&
         (call.getName() != "__kmpc_fork_call" || none_of(call.users(), capturesTooMuch));
}

} // namespace

void bridgeOpenMp(Module &host, const std::filesystem::path &prefix) {
  SmallVector<Function *> calls;
  for (Function &function : host)
    if (function.isDeclaration() && function.getName().starts_with("__kmpc_") && !function.use_empty())
      calls.push_back(&function);
  // GCC's nestable lock is larger than the one that Clang's omp.h declares.
  if (calls.empty() || host.getFunction("omp_init_nest_lock"))
    return;
  std::unique_ptr<Module> bridge = loadHostBitcode(host, prefix / "lib/hone/openmp.bc");
  if (!all_of(calls, [&](const Function *call) { return isCovered(*call, *bridge); }))
    return;
  const auto makeLocal = [](Module &linked, const StringSet<> &names) {
    for (const StringRef name : names.keys())
      if (Function *function = linked.getFunction(name); function && name.starts_with("__kmpc_")) {
        function->setLinkage(GlobalValue::InternalLinkage);
        function->setName("hone." + name); // LLVM's optimiser knows the other name.
      }
  };
  if (Linker::linkModules(host, std::move(bridge), Linker::LinkOnlyNeeded, makeLocal))
    fail("cannot link the OpenMP bridge into {}", host.getSourceFileName());
}

} // namespace hone
