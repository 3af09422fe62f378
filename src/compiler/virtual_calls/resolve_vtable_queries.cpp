// Before:  %v = call @__hone_vtable_of(ptr @construct<Circle>)
// After:   %v = {the first address point of Circle's vtable, the bytes from there to the vtable's end}
//
// C++ can name a vtable only by running a constructor. hone/objects.h passes a function that would.

#include "compiler/ir/virtual_marks.h"
#include "compiler/virtual_calls/virtual_calls.h"
#include "support/error.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace hone::virtual_calls {
namespace {

/// The constructor of the object that the function makes, which comes after those of its arguments.
const Function &lastConstructorIn(const Function &function) {
  const Function *last = nullptr;
  for (const Instruction &instruction : instructions(function))
    if (const auto *call = dyn_cast<CallBase>(&instruction))
      if (const Function *callee = call->getCalledFunction(); callee && !ir::classMadeBy(*callee).empty())
        last = callee;
  if (!last)
    fail("hone::Objects cannot make a class that is defined inside a function, as in {}; define it outside",
         demangle(function.getName()));
  return *last;
}

GlobalVariable &vtableFor(Module &module, const std::string &className) {
  for (GlobalVariable *vtable : ir::vtablesOf(module))
    if (ir::markOf(*vtable) && demangle(vtable->getName()) == "vtable for " + className)
      return *vtable;
  fail("hone::Objects cannot make a {} here, as this file has no vtable for it on the device; make it in the "
       "file that defines its virtual functions",
       className);
}

} // namespace

void resolveVtableQueries(Module &module) {
  Function *query = module.getFunction("__hone_vtable_of");
  if (!query)
    return;
  for (User *user : make_early_inc_range(query->users())) {
    auto *call = cast<CallInst>(user);
    const auto &constructs = *cast<Function>(call->getArgOperand(0)->stripPointerCasts());
    GlobalVariable &vtable = vtableFor(module, ir::classMadeBy(lastConstructorIn(constructs)));
    const uint64_t first = ir::markOf(vtable)->firstAddressPoint;
    IRBuilder<> builder(call);
    call->replaceAllUsesWith(ConstantStruct::get(
        cast<StructType>(call->getType()),
        cast<Constant>(builder.CreatePtrAdd(&vtable, builder.getInt64(first))),
        builder.getInt64(module.getDataLayout().getTypeAllocSize(vtable.getValueType()) - first)));
    call->eraseFromParent();
  }
  query->eraseFromParent();
}

} // namespace hone::virtual_calls
