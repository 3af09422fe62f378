// Before:  kernel(ptr noalias %a, ptr noalias %b) { load %a; barrier; store %b }
// After:   kernel(ptr %a, ptr %b) { load %a, !alias.scope !a, !noalias !b; barrier; store %b, ... }
//
// To LLVM, `noalias` also means that no other thread touches the memory, so it moves accesses across
// barriers. Scopes say only that this thread's accesses are apart. Run it again after inlining, for the
// accesses that were in the callees.

#include "compiler/analysis/memory_accesses.h"
#include "compiler/analysis/synchronization.h"
#include "compiler/ir/aliasing_hints.h"
#include "compiler/ir/parameter_fields.h"

#include <llvm/Analysis/CaptureTracking.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/PassManager.h>

using namespace llvm;

namespace hone::ordering {
namespace {

struct Restricted {
  Argument *parameter;
  MDNode *scope;
  bool escapes;
};

void addScopes(Instruction &access, ArrayRef<Restricted> restricted) {
  SmallVector<const Value *> objects;
  getUnderlyingObjects(getLoadStorePointerOperand(&access), objects, nullptr, /*MaxLookup=*/0);
  const bool knowsOrigin = all_of(objects, [](const Value *object) {
    return isa<Argument, Constant, AllocaInst>(object) || ir::placeOf(object);
  });
  SmallVector<Metadata *> inside, outside;
  for (const auto &[parameter, scope, escapes] : restricted)
    if (is_contained(objects, parameter))
      inside.push_back(scope);
    else if (knowsOrigin || (!escapes && all_of(objects, IsaPred<Argument, Constant, AllocaInst, LoadInst>)))
      outside.push_back(scope);
  if (inside.size() == objects.size())
    ir::addAliasScopes(access, LLVMContext::MD_alias_scope, inside);
  ir::addAliasScopes(access, LLVMContext::MD_noalias, outside);
}

} // namespace

bool scopeRestrict(Function &function, FunctionAnalysisManager &) {
  const auto isDeclaredRestrict = [](const Argument &parameter) {
    return ir::isRestrict(parameter) && !parameter.hasStructRetAttr() && !parameter.hasByValAttr();
  };
  if (none_of(function.args(), isDeclaredRestrict) || !analysis::synchronizes(function))
    return false;
  LLVMContext &context = function.getContext();
  MDBuilder metadata(context);
  MDNode *domain = metadata.createAnonymousAliasScopeDomain("restrict");
  IRBuilder<> builder(&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  SmallVector<Restricted> restricted;
  for (Argument &parameter : make_filter_range(function.args(), isDeclaredRestrict)) {
    parameter.removeAttr(Attribute::NoAlias);
    parameter.addAttr(Attribute::get(context, ir::restrictMark));
    MDNode *scope = metadata.createAnonymousAliasScope(domain);
    restricted.push_back({&parameter, scope, PointerMayBeCaptured(&parameter, /*ReturnCaptures=*/false)});
    // Once the function is inlined in a loop, the scope holds for one call.
    if (!ir::isKernel(function))
      builder.CreateNoAliasScopeDeclaration(MDNode::get(context, scope));
  }
  for (Instruction &instruction : instructions(function))
    if (isa<LoadInst, StoreInst>(instruction) && !instruction.isVolatile() && !instruction.isAtomic())
      addScopes(instruction, restricted);
  return true;
}

} // namespace hone::ordering
