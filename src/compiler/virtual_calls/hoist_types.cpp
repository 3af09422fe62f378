// Before:  loop { %v = load %p; switch (hone.type %v) ...; store (%x * %y), %out }
// After:   loop { %v = load %p, !alias.scope; ...; store (%x * %y), %out, !noalias }
//
// This lets LLVM hoist the test of a type out of a loop, and share it between calls. C++ would allow that
// across any store, but programs do put a new object where an old one was, by placement new or byte by byte.
// Only a store that owes no bits to a load or an address is sure not to make a vtable pointer: a constant or
// the result of floating-point arithmetic. Such a store may still overwrite a dead one, so the scopes go
// again before any pass could move a load later.

#include "compiler/ir/sealed.h"
#include "compiler/virtual_calls/class_table.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/PassManager.h>

using namespace llvm;

namespace hone::virtual_calls {
namespace {

MDNode *scopeOfTypes(LLVMContext &context) {
  MDBuilder builder(context);
  return builder.createAliasScope("hone.types", builder.createAliasScopeDomain("hone.virtual"));
}

/// Whether the value may have bits of something that was loaded, or of an address.
bool mayCarryBytes(Value *stored) {
  constexpr size_t maxSearch = 64;
  SmallSetVector<Value *, 16> sources;
  sources.insert(stored);
  for (size_t next = 0; next < sources.size(); ++next) {
    Value *value = sources[next];
    const auto sealed = ir::Sealed::match(value);
    if (isa<ConstantData, CmpInst>(value) || (sealed && value->getType()->isFPOrFPVectorTy()))
      continue;
    if (next >= maxSearch ||
        !(sealed || isa<BinaryOperator, CastInst, PHINode, SelectInst, InsertElementInst, FreezeInst>(value)))
      return true;
    if (sealed)
      sources.insert_range(sealed->call().args());
    else
      sources.insert_range(cast<User>(value)->operand_values());
  }
  return false;
}

bool keepsTypes(Instruction &instruction) {
  if (const auto *update = dyn_cast<AtomicRMWInst>(&instruction))
    return update->isFloatingPointOperation() && update->use_empty();
  auto *store = dyn_cast<StoreInst>(&instruction);
  return store && store->isSimple() && !mayCarryBytes(store->getValueOperand());
}

} // namespace

bool hoistTypes(Function &function, FunctionAnalysisManager &) {
  MDNode *scopes = MDNode::get(function.getContext(), scopeOfTypes(function.getContext()));
  const auto add = [&](Instruction &instruction, unsigned kind) {
    instruction.setMetadata(kind, MDNode::concatenate(instruction.getMetadata(kind), scopes));
  };
  const std::vector<TypeTest> tests = TypeTest::allIn(function);
  if (tests.empty())
    return false;
  for (const TypeTest &test : tests)
    if (auto *load = dyn_cast<LoadInst>(test.vtablePointer());
        load && all_of(load->users(), [](User *user) { return TypeTest::match(user).has_value(); }))
      add(*load, LLVMContext::MD_alias_scope);
  for (Instruction &instruction : instructions(function))
    if (keepsTypes(instruction))
      add(instruction, LLVMContext::MD_noalias);
  return true;
}

bool unscopeTypeTests(Function &function, FunctionAnalysisManager &) {
  const Metadata *ours = scopeOfTypes(function.getContext());
  bool changed = false;
  for (Instruction &instruction : instructions(function))
    for (const unsigned kind : {LLVMContext::MD_alias_scope, LLVMContext::MD_noalias})
      if (const MDNode *scopes = instruction.getMetadata(kind)) {
        SmallVector<Metadata *> others(scopes->operands());
        erase(others, ours);
        instruction.setMetadata(kind, others.empty() ? nullptr : MDNode::get(function.getContext(), others));
        changed = true;
      }
  return changed;
}

} // namespace hone::virtual_calls
