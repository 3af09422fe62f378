// Before:  float best[2]; ...  x = best[lane % 2];        After:  x = lane % 2 ? best1 : best0;
//
// One index that is known only at run time keeps an array in local memory, for all its other accesses too. A
// few elements are cheaper to choose among. ptxas does so for nvcc, but not through 32-bit local addresses.

#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PassManager.h>

using namespace llvm;

namespace hone::optimize {
namespace {

constexpr uint64_t maxElements = 4;

/// Finds the loads and stores at run-time offsets. Fails if SROA could not take the array apart without them.
bool findIndexed(Value &pointer, bool isIndexed, uint64_t bytes, SmallVectorImpl<Instruction *> &found) {
  return all_of(pointer.uses(), [&](Use &use) {
    auto *user = cast<Instruction>(use.getUser());
    if (auto *step = dyn_cast<GetElementPtrInst>(user))
      return findIndexed(*step, isIndexed || !step->hasAllConstantIndices(), bytes, found);
    if (const auto *copy = dyn_cast<MemIntrinsic>(user))
      return !isIndexed && !copy->isVolatile() && isa<ConstantInt>(copy->getLength());
    if (!isa<LoadInst>(user) && !(isa<StoreInst>(user) && use.getOperandNo() == 1))
      return user->isLifetimeStartOrEnd();
    if (user->isVolatile() || user->isAtomic())
      return false;
    if (!isIndexed)
      return true;
    found.push_back(user);
    const uint64_t size = user->getDataLayout().getTypeAllocSize(getLoadStoreType(user));
    return getLoadStoreType(user)->isSingleValueType() && size <= 8 && bytes / size <= maxElements &&
           bytes >= size && getLoadStoreAlignment(user) >= size;
  });
}

void selectElement(Instruction &access, AllocaInst &array, uint64_t bytes) {
  const DataLayout &layout = access.getDataLayout();
  IRBuilder<> builder(&access);
  Value *offset = builder.getInt32(0);
  for (Value *pointer = getLoadStorePointerOperand(&access); pointer != &array;
       pointer = cast<GetElementPtrInst>(pointer)->getPointerOperand())
    offset = builder.CreateAdd(
        offset,
        builder.CreateZExtOrTrunc(emitGEPOffset(&builder, layout, cast<User>(pointer)), offset->getType()));
  Type *type = getLoadStoreType(&access);
  const uint64_t size = layout.getTypeAllocSize(type);
  Value *result = nullptr;
  for (uint64_t at = 0; at + size <= bytes; at += size) {
    Value *element = builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), &array, at);
    const Align alignment = commonAlignment(array.getAlign(), at);
    Value *held = builder.CreateAlignedLoad(type, element, alignment);
    Value *isMeant = builder.CreateICmpEQ(offset, builder.getInt32(at));
    if (auto *store = dyn_cast<StoreInst>(&access))
      builder.CreateAlignedStore(builder.CreateSelect(isMeant, store->getValueOperand(), held), element,
                                 alignment);
    else
      result = result ? builder.CreateSelect(isMeant, held, result) : held;
  }
  if (result)
    access.replaceAllUsesWith(result);
  access.eraseFromParent();
}

} // namespace

bool selectElements(Function &function, FunctionAnalysisManager &) {
  bool changed = false;
  for (Instruction *instruction :
       to_vector(make_pointer_range(make_filter_range(function.front(), IsaPred<AllocaInst>)))) {
    auto &array = cast<AllocaInst>(*instruction);
    const std::optional<TypeSize> bytes = array.getAllocationSize(function.getDataLayout());
    SmallVector<Instruction *> accesses;
    if (!bytes || !findIndexed(array, false, *bytes, accesses) || any_of(accesses, [&](Instruction *access) {
          return getLoadStoreAlignment(access) > array.getAlign();
        }))
      continue;
    for (Instruction *access : accesses)
      selectElement(*access, array, *bytes);
    changed |= !accesses.empty();
  }
  return changed;
}

} // namespace hone::optimize
