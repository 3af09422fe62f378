// Before:  declare @__kmpc_barrier
// After:   define internal @hone.__kmpc_barrier { call @GOMP_barrier }

#include "compiler/host/bridge_openmp.h"

#include "compiler/ir/installed_bitcode.h"
#include "shim/openmp_limits.h"
#include "support/error.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Linker/Linker.h>

using namespace llvm;

namespace hone::host {
namespace {

bool isCovered(const Function &call, const Module &bridge) {
  const auto capturesTooMuch = [](const User *fork) {
    return cast<ConstantInt>(fork->getOperand(1))->getZExtValue() > shim::maxOpenMpCaptures;
  };
  return bridge.getFunction(call.getName()) &&
         (call.getName() != "__kmpc_fork_call" || none_of(call.users(), capturesTooMuch));
}

/// Makes the schedule of each dynamic loop monotonic. LLVM's runtime may hand a thread an earlier chunk of a
/// loop after its last one, and a lastprivate variable then gets that chunk's value. Handing them out in
/// order is right for every loop.
void keepChunksInOrder(Function *call) {
  constexpr unsigned scheduleOperand = 2;
  constexpr uint64_t monotonic = 1U << 29, nonmonotonic = 1U << 30;
  if (!call->getName().starts_with("__kmpc_dispatch_init"))
    return;
  for (User *start : call->users())
    if (const auto *schedule = dyn_cast<ConstantInt>(start->getOperand(scheduleOperand)))
      start->setOperand(
          scheduleOperand,
          ConstantInt::get(schedule->getType(), (schedule->getZExtValue() & ~nonmonotonic) | monotonic));
}

/// Has critical sections take the locks that g++'s code takes, as those of one name exclude each other across
/// files. Both runtimes serve these calls.
void useGccLocks(Module &host, StringRef llvmCall, StringRef gccSuffix) {
  Function *function = host.getFunction(llvmCall);
  if (!function)
    return;
  constexpr unsigned lockOperand = 2;
  for (User *user : make_early_inc_range(function->users())) {
    auto *call = cast<CallInst>(user);
    IRBuilder<> builder(call);
    Value *lock = call->getArgOperand(lockOperand);
    // Clang's lock is .gomp_critical_user_NAME.var, and g++'s is a smaller common symbol without the suffix.
    if (StringRef name = lock->getName(); name.consume_back(".var"))
      lock->setName(name.str());
    if (lock->getName() == ".gomp_critical_user_")
      builder.CreateCall(host.getOrInsertFunction(("GOMP_critical_" + gccSuffix).str(), builder.getVoidTy()));
    else
      builder.CreateCall(host.getOrInsertFunction(("GOMP_critical_name_" + gccSuffix).str(),
                                                  builder.getVoidTy(), builder.getPtrTy()),
                         lock);
    call->eraseFromParent();
  }
  function->eraseFromParent();
}

} // namespace

void bridgeOpenMp(Module &host, const std::filesystem::path &prefix) {
  useGccLocks(host, "__kmpc_critical", "start");
  useGccLocks(host, "__kmpc_critical_with_hint", "start");
  useGccLocks(host, "__kmpc_end_critical", "end");
  SmallVector<Function *> calls;
  for (Function &function : host)
    if (function.isDeclaration() && function.getName().starts_with("__kmpc_") && !function.use_empty())
      calls.push_back(&function);
  if (calls.empty())
    return;
  std::unique_ptr<Module> bridge = ir::loadInstalledBitcode(host, prefix / "lib/hone/openmp.bc");
  if (!all_of(calls, [&](const Function *call) { return isCovered(*call, *bridge); })) {
    for_each(calls, keepChunksInOrder);
    return;
  }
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

} // namespace hone::host
