// Before:  %vm = alloca { i32, [8 x float] }            After:  %vm = alloca { i32, [8 x float] }
//          %pc = load i32, ptr %vm                              %apart = alloca { i32, [8 x float] }
//          store %x, ptr (%vm + 4)[%i]                          %pc = load i32, ptr %vm
//                                                               store %x, ptr (%apart + 4)[%i]
//
// One run-time index keeps a whole struct in memory, with the counters that the partial evaluator has to
// follow. An index into a member cannot lead out of it, so the member can live apart.

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PassManager.h>

using namespace llvm;

namespace hone::tables {
namespace {

struct Access {
  Use *pointer;
  int64_t offset;
  uint64_t size;
  /// `offset` then leaves out an index.
  bool indexed;
};

/// Fails if the address goes anywhere but into loads and stores.
bool collectAccesses(Value &pointer, int64_t offset, bool indexed, SmallVectorImpl<Access> &accesses) {
  return all_of(pointer.uses(), [&](Use &use) {
    auto *user = cast<Instruction>(use.getUser());
    const DataLayout &layout = user->getDataLayout();
    if (auto *step = dyn_cast<GetElementPtrInst>(user)) {
      SmallMapVector<Value *, APInt, 4> terms;
      APInt constant(64, 0);
      return step->isInBounds() && step->collectOffset(layout, 64, terms, constant) &&
             collectAccesses(*step, offset + constant.getSExtValue(), indexed || !terms.empty(), accesses);
    }
    if (!isa<LoadInst>(user) &&
        !(isa<StoreInst>(user) && use.getOperandNo() == StoreInst::getPointerOperandIndex()))
      return user->isLifetimeStartOrEnd();
    accesses.push_back({&use, offset, layout.getTypeStoreSize(getLoadStoreType(user)), indexed});
    return true;
  });
}

bool splitArray(AllocaInst &object) {
  auto *type = dyn_cast<StructType>(object.getAllocatedType());
  SmallVector<Access> accesses;
  // With two arrays, `b[i - 1]` could not be told from an element of `a`.
  if (!type || !object.isStaticAlloca() || object.isArrayAllocation() || type->getNumElements() < 2 ||
      count_if(type->elements(), [](const Type *member) { return member->isAggregateType(); }) != 1 ||
      !collectAccesses(object, 0, false, accesses))
    return false;
  const auto *member = find_if(type->elements(), IsaPred<ArrayType>);
  if (member == type->element_end())
    return false;
  const DataLayout &layout = object.getDataLayout();
  const auto begin = static_cast<int64_t>(
      layout.getStructLayout(type)->getElementOffset(member - type->element_begin()).getFixedValue());
  const int64_t end = begin + static_cast<int64_t>(layout.getTypeAllocSize(*member).getFixedValue());

  const auto last = [](const Access &access) { return access.offset + static_cast<int64_t>(access.size); };
  const auto isInside = [&](const Access &access) {
    return access.offset >= begin && last(access) <= end && (!access.indexed || access.offset > 0);
  };
  const auto isOutside = [&](const Access &access) {
    return !access.indexed && (last(access) <= begin || access.offset >= end);
  };
  // An index that starts at another member or at the struct itself, as in `((float *)&v)[i]`, may be meant to
  // run through them all.
  if (none_of(accesses, [](const Access &access) { return access.indexed; }) ||
      !all_of(accesses, [&](const Access &access) { return isInside(access) || isOutside(access); }))
    return false;

  // The copy has the whole layout, so that all offsets and alignments stay as they are.
  Instruction *apart = object.clone();
  apart->insertBefore(object.getIterator());
  for (const Access &access : make_filter_range(accesses, isInside)) {
    Use *link = access.pointer;
    while (link->get() != &object) {
      Instruction *step = cast<Instruction>(link->get())->clone();
      step->insertBefore(cast<Instruction>(link->getUser())->getIterator());
      link->set(step);
      link = &step->getOperandUse(0);
    }
    link->set(apart);
  }
  return true;
}

} // namespace

bool splitArrays(Function &function, FunctionAnalysisManager &) {
  bool changed = false;
  for (Instruction &instruction : make_early_inc_range(function.getEntryBlock()))
    if (auto *object = dyn_cast<AllocaInst>(&instruction))
      changed |= splitArray(*object);
  return changed;
}

} // namespace hone::tables
