// Before:  %t = hone.type %v        After:  %t = rotate right (%v - @__hone_vtables), by the stride's bits
//          switch (%t) { cases }            switch (%t) { cases
//                                           default: switch (@__hone_foreign_type(%v)) { the same cases } }
//
// Only the low halves of the addresses take part. A pointer into another copy of the table matches no case,
// so a switch serves it at no cost to the others. Any other use of a type first tests for such a pointer.

#include "compiler/virtual_calls/class_table.h"

#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/PassManager.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace hone::virtual_calls {
namespace {

Value *computeForeignType(IRBuilderBase &builder, const TypeTest &test) {
  return builder.CreateCall(test.foreignTypes(),
                            builder.CreatePtrToInt(test.vtablePointer(), builder.getInt64Ty()));
}

void retryAsForeign(SwitchInst &choice, const TypeTest &test) {
  BasicBlock *head = choice.getParent(), *otherwise = choice.getDefaultDest();
  auto *retry = BasicBlock::Create(choice.getContext(), "", head->getParent(), otherwise);
  IRBuilder<> builder(retry);
  builder.SetCurrentDebugLocation(choice.getDebugLoc());
  Value *type = computeForeignType(builder, test);
  builder.Insert(cast<SwitchInst>(choice.clone()))->setCondition(type);
  for (BasicBlock *arm : successors(retry))
    for (PHINode &value : arm->phis())
      value.addIncoming(value.getIncomingValueForBlock(head), retry);
  otherwise->removePredecessor(head, /*KeepOneInputPHIs=*/true);
  choice.setDefaultDest(retry);
}

Value *lower(const TypeTest &test, const ClassTable &table) {
  CallInst *call = &test.call();
  IRBuilder<> builder(call);
  Value *own = table.computeType(builder, test.vtablePointer());
  if (table.offsetOf(*test.vtablePointer()))
    return own;
  if (all_of(call->users(), IsaPred<SwitchInst>)) {
    for (User *choice : to_vector(call->users()))
      retryAsForeign(*cast<SwitchInst>(choice), test);
    return own;
  }
  BasicBlock *head = call->getParent();
  Instruction *end =
      SplitBlockAndInsertIfThen(table.computeIsForeign(builder, test.vtablePointer()), call, false,
                                MDBuilder(call->getContext()).createUnlikelyBranchWeights());
  builder.SetInsertPoint(end);
  Value *foreign = computeForeignType(builder, test);
  builder.SetInsertPoint(call);
  PHINode *type = builder.CreatePHI(own->getType(), 2);
  type->addIncoming(own, head);
  type->addIncoming(foreign, end->getParent());
  return type;
}

bool lowerTests(Function &function, bool onlyConstants) {
  const std::optional<ClassTable> table = ClassTable::of(*function.getParent());
  bool changed = false;
  for (const TypeTest &test : TypeTest::allIn(function)) {
    assert(table && "the class table must outlive the type tests");
    if (!onlyConstants || table->offsetOf(*test.vtablePointer())) {
      test.replaceBy(lower(test, *table));
      changed = true;
    }
  }
  return changed;
}

} // namespace

bool foldTypeTests(Function &function, FunctionAnalysisManager &) { return lowerTests(function, true); }

bool lowerTypeTests(Function &function, FunctionAnalysisManager &) { return lowerTests(function, false); }

} // namespace hone::virtual_calls
