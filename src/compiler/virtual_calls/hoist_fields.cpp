// Before:  switch (hone.type (load %p)) {          After:  %x = load %p + 8
//          case 1: %a = load %p + 8; f(%a)                 switch (hone.type (load %p)) {
//          case 2: %b = load %p + 8; g(%b)                 case 1: f(%x)
//                                                          case 2: g(%x)
//
// A warp runs the cases one after another, and would wait for memory in each. This loads a field that most of
// them begin by reading once, while the type is being found.

#include "compiler/virtual_calls/class_table.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/PassManager.h>

using namespace llvm;

namespace hone::virtual_calls {
namespace {

/// The loads of each offset and size.
using Fields = MapVector<std::pair<uint64_t, uint64_t>, SmallVector<LoadInst *>>;

void collectFields(BasicBlock &arm, Value &object, AAResults &aliases, Fields &fields) {
  const DataLayout &layout = arm.getDataLayout();
  for (Instruction &instruction : arm) {
    if (!isGuaranteedToTransferExecutionToSuccessor(&instruction))
      return;
    auto *load = dyn_cast<LoadInst>(&instruction);
    if (!load || !load->isSimple() || load->getType()->isVectorTy() || load->getType()->isAggregateType())
      continue;
    const auto offset = load->getPointerOperand()->getPointerOffsetFrom(&object, layout);
    if (offset && *offset >= 0 &&
        !aliases.canInstructionRangeModRef(arm.front(), *load, MemoryLocation::get(load), ModRefInfo::Mod))
      fields[{*offset, layout.getTypeSizeInBits(load->getType())}].push_back(load);
  }
}

/// Where the fields are loaded. If possible that is before the type's own load, so that the two overlap even
/// when that becomes a lookup.
Instruction &placeForFields(SwitchInst &choice, LoadInst &type) {
  const auto isInTheWay = [](const Instruction &instruction) { return instruction.mayHaveSideEffects(); };
  if (type.getParent() == choice.getParent() &&
      std::none_of(type.getIterator(), choice.getIterator(), isInTheWay))
    return type;
  return choice;
}

bool hoistBefore(SwitchInst &choice, LoadInst &typeLoad, uint64_t objectBytes, AAResults &aliases) {
  Value &object = *typeLoad.getPointerOperand();
  SmallSetVector<BasicBlock *, 8> arms;
  for (const auto &option : choice.cases())
    arms.insert(option.getCaseSuccessor());
  Fields fields;
  for (BasicBlock *arm : arms)
    if (arm->getUniquePredecessor())
      collectFields(*arm, object, aliases, fields);

  const bool hasOtherTypes = !isa<UnreachableInst>(choice.getDefaultDest()->getTerminator());
  bool changed = false;
  for (const auto &[place, loads] : fields) {
    const auto [offset, bits] = place;
    const SmallPtrSet<BasicBlock *, 8> readers(
        from_range, map_range(loads, [](LoadInst *load) { return load->getParent(); }));
    const Align alignment =
        (*min_element(loads, [](auto *a, auto *b) { return a->getAlign() < b->getAlign(); }))->getAlign();
    // Every object is aligned for its vtable pointer.
    const bool isInEveryObject =
        offset + bits / 8 <= objectBytes && alignment <= commonAlignment(Align(8), offset);
    Type *type = loads.front()->getType();
    const bool mixesKinds =
        any_of(loads, [&](LoadInst *load) { return !CastInst::isBitCastable(type, load->getType()); });
    if (readers.size() < 2 || 2 * readers.size() < arms.size() || mixesKinds ||
        ((readers.size() < arms.size() || hasOtherTypes) && !isInEveryObject))
      continue;
    IRBuilder<> builder(&placeForFields(choice, typeLoad));
    Value *field =
        builder.CreateAlignedLoad(type, builder.CreatePtrAdd(&object, builder.getInt64(offset)), alignment);
    for (LoadInst *load : loads) {
      load->replaceAllUsesWith(builder.CreateBitCast(field, load->getType()));
      load->eraseFromParent();
    }
    changed = true;
  }
  return changed;
}

} // namespace

bool hoistFields(Function &function, FunctionAnalysisManager &analyses) {
  bool changed = false;
  for (BasicBlock &block : function)
    if (auto *choice = dyn_cast<SwitchInst>(block.getTerminator()))
      if (const auto test = TypeTest::match(choice->getCondition()))
        if (auto *load = dyn_cast<LoadInst>(test->vtablePointer()))
          changed |=
              hoistBefore(*choice, *load, test->objectBytes(), analyses.getResult<AAManager>(function));
  return changed;
}

} // namespace hone::virtual_calls
