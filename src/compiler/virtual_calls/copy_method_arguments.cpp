// Before:  case 1: store %t, %hit            After:  case 1: store %t, %hit
//          case 2: call @List::trace(%hit)           case 2: %c = %hit; call @List::trace(%c); %hit = %c
//
// One call that is not inlined would keep a local variable in memory for all the cases. With a copy for that
// call, the variable can live in registers. Nothing keeps or compares its address, so nothing can tell.

#include "compiler/analysis/memory_accesses.h"
#include "compiler/virtual_calls/class_table.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PassManager.h>

using namespace llvm;

namespace hone::virtual_calls {
namespace {

constexpr uint64_t maxBytes = 128;

using ArgumentUses = SmallMapVector<CallInst *, SmallVector<Use *, 1>, 4>;

bool isPlainAccess(const Use &use) {
  const auto *user = cast<Instruction>(use.getUser());
  if (const auto *memory = dyn_cast<MemIntrinsic>(user))
    return !memory->isVolatile() && isa<ConstantInt>(memory->getLength());
  return !user->isVolatile() &&
         (isa<LoadInst>(user) || user->isLifetimeStartOrEnd() ||
          (isa<StoreInst>(user) && use.getOperandNo() == StoreInst::getPointerOperandIndex()));
}

/// Collects the method calls that are passed the pointer. Returns false if the variable would stay in memory
/// even without them.
bool findArgumentUses(Value &pointer, ArgumentUses &uses) {
  return all_of(pointer.uses(), [&](Use &use) {
    if (auto *field = dyn_cast<GetElementPtrInst>(use.getUser()))
      return field->hasAllConstantIndices() && findArgumentUses(*field, uses);
    auto *call = dyn_cast<CallInst>(use.getUser());
    if (!call || !call->hasFnAttr(ClassTable::methodCall) || !call->isArgOperand(&use))
      return isPlainAccess(use);
    uses[call].push_back(&use);
    return call->doesNotCapture(call->getArgOperandNo(&use));
  });
}

void passCopy(AllocaInst &variable, AllocaInst &copy, CallInst &call, ArrayRef<Use *> arguments) {
  const DataLayout &layout = call.getDataLayout();
  const uint64_t bytes = *variable.getAllocationSize(layout);
  IRBuilder<> builder(&call);
  builder.CreateLifetimeStart(&copy);
  builder.CreateMemCpy(&copy, copy.getAlign(), &variable, variable.getAlign(), bytes);
  bool writes = false;
  for (Use *argument : arguments) {
    int64_t offset = 0;
    GetPointerBaseWithConstantOffset(*argument, offset, layout);
    argument->set(builder.CreatePtrAdd(&copy, builder.getInt64(offset)));
    writes |= !call.onlyReadsMemory(call.getArgOperandNo(argument));
  }
  builder.SetInsertPoint(call.getNextNode());
  if (writes)
    builder.CreateMemCpy(&variable, variable.getAlign(), &copy, copy.getAlign(), bytes);
  builder.CreateLifetimeEnd(&copy);
}

} // namespace

bool copyMethodArguments(Function &function, FunctionAnalysisManager &) {
  // Each level of a recursion would have the copies on the stack.
  if (analysis::isRecursive(function))
    return false;
  bool changed = false;
  for (Instruction &instruction : function.getEntryBlock()) {
    auto *variable = dyn_cast<AllocaInst>(&instruction);
    ArgumentUses uses;
    if (!variable || !variable->isStaticAlloca() ||
        variable->getAllocationSize(function.getDataLayout())->getFixedValue() > maxBytes ||
        !findArgumentUses(*variable, uses) || uses.empty())
      continue;
    auto *copy = cast<AllocaInst>(variable->clone());
    copy->insertBefore(variable->getIterator());
    for (const auto &[call, arguments] : uses)
      passCopy(*variable, *copy, *call, arguments);
    changed = true;
  }
  return changed;
}

} // namespace hone::virtual_calls
