#include "compiler/summary/useful_slots.h"

#include "compiler/ir/launch_shape.h"
#include "compiler/ir/parameter_fields.h"
#include "compiler/ir/sealed.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include <map>

using namespace llvm;

namespace hone::summary {
namespace {

using Values = SmallPtrSet<const Value *, 32>;

enum class Profit { None, Range, Value };

Values dependentsOf(SmallVector<const Value *> pending) {
  Values reached;
  while (!pending.empty())
    if (const Value *value = pending.pop_back_val(); reached.insert(value).second)
      pending.append(value->user_begin(), value->user_end());
  return reached;
}

bool readsStructParameter(const Instruction &instruction) {
  const auto *load = dyn_cast<LoadInst>(&instruction);
  const auto *parameter =
      load ? dyn_cast<Argument>(getUnderlyingObjectAggressive(load->getPointerOperand())) : nullptr;
  return parameter && parameter->hasByValAttr();
}

/// Follows a value of the launch to the places where knowing it would remove work.
class ProfitAnalysis {
public:
  explicit ProfitAnalysis(Function &kernel) {
    SmallVector<const Value *> data;
    SmallVector<const Value *> indices;
    for (const Instruction &instruction : instructions(kernel)) {
      // What a local array holds is often a copy of the arguments, and may come back into view.
      const Value *pointer = getLoadStorePointerOperand(&instruction);
      const bool local = pointer && isa<AllocaInst>(getUnderlyingObject(pointer));
      if (instruction.mayReadFromMemory() && !readsStructParameter(instruction) && !local)
        data.push_back(&instruction);
      if (const auto shape = ir::shapeReadOf(&instruction); shape && shape->isIndex)
        indices.push_back(&instruction);
    }
    fromData_ = dependentsOf(data);
    indices.append(data);
    varying_ = dependentsOf(indices);
  }

  bool variesByThread(const Value *value) const { return varying_.contains(value); }

  Profit of(Value *source) const {
    // A float folds only with other constants, but an integer also bounds the indices that it meets.
    const Values &opaque = source->getType()->isFloatingPointTy() ? varying_ : fromData_;
    Profit profit = Profit::None;
    SmallVector<Value *> pending = {source};
    Values seen;
    while (!pending.empty())
      for (Use &use : pending.pop_back_val()->uses()) {
        auto *user = cast<Instruction>(use.getUser());
        if (decidesWork(use) || (user->getOpcode() == Instruction::Mul && reachesAddress(user)))
          return Profit::Value;
        if (isa<GetElementPtrInst>(user))
          profit = Profit::Range;
        if (!opaque.contains(user) && !isa<LoadInst>(user) && seen.insert(user).second)
          pending.push_back(user);
      }
    return profit;
  }

private:
  bool decidesWork(const Use &use) const {
    auto *user = cast<Instruction>(use.getUser());
    if (isa<BranchInst, SwitchInst>(user) || (isa<SelectInst>(user) && use.getOperandNo() == 0))
      return true;
    if (isa<MinMaxIntrinsic>(user) && !fromData_.contains(user) && reachesAddress(user))
      return true;
    if (auto *store = dyn_cast<StoreInst>(user))
      return use->getType()->isIntegerTy() && !variesByThread(use) &&
             isa<AllocaInst>(getUnderlyingObject(store->getPointerOperand()));
    if (readsStructParameter(*user))
      return !variesByThread(use);
    if (auto *copy = dyn_cast<MemIntrinsic>(user))
      return &use == &copy->getLengthUse();
    const auto sealed = ir::Sealed::match(user);
    if (!sealed)
      return false;
    if (sealed->isIntegerDivision())
      return use.getOperandNo() == 1;
    if (sealed->isShift())
      return use.getOperandNo() == 1 && reachesAddress(user);
    return !variesByThread(user) && !sealed->isApproximate() &&
           (sealed->opcode() == Instruction::FDiv || sealed->intrinsic().contains("sqrt"));
  }

  static bool reachesAddress(const Instruction *start) {
    SmallVector<const Instruction *> pending = {start};
    Values seen;
    while (!pending.empty())
      for (const User *user : pending.pop_back_val()->users()) {
        if (isa<GetElementPtrInst>(user))
          return true;
        if (isa<BinaryOperator, CastInst, PHINode, SelectInst, FreezeInst>(user) && seen.insert(user).second)
          pending.push_back(cast<Instruction>(user));
      }
    return false;
  }

  Values fromData_;
  Values varying_;
};

/// Collects the offsets of the scalars of `size` bytes in each array of `type` that lies at or around `near`.
void collectElements(Type *type, int64_t offset, bool inArray, int64_t near, uint64_t size,
                     const DataLayout &layout, SmallVectorImpl<uint32_t> &offsets) {
  if (auto *record = dyn_cast<StructType>(type)) {
    for (const auto [index, field] : enumerate(record->elements()))
      collectElements(field, offset + layout.getStructLayout(record)->getElementOffset(index).getFixedValue(),
                      inArray, near, size, layout, offsets);
  } else if (auto *array = dyn_cast<ArrayType>(type)) {
    const int64_t stride = layout.getTypeAllocSize(array->getElementType());
    const int64_t count = array->getNumElements();
    // a[i - 1] and a[n - i] start counting just outside the array.
    if (count <= static_cast<int64_t>(protocol::maxSlots) &&
        (inArray || (near >= offset - stride && near <= offset + count * stride)))
      for (int64_t index = 0; index < count; ++index)
        collectElements(array->getElementType(), offset + index * stride, true, near, size, layout, offsets);
  } else if (inArray && !type->isPointerTy() && layout.getTypeStoreSize(type) == size) {
    offsets.push_back(offset);
  }
}

class SlotFinder {
public:
  SlotFinder(Function &kernel, const KernelTables &tables, const analysis::Hints &hints)
      : profits_(kernel), tables_(tables), hints_(hints) {
    for (Argument &parameter : kernel.args())
      if (parameter.hasByValAttr())
        considerFields(parameter);
      else if (const auto place = ir::placeOf(&parameter))
        consider(parameter, *place);
    for (Function *function : analysis::reachableFunctions(kernel))
      for (Instruction &instruction : instructions(function))
        if (const auto shape = ir::shapeReadOf(&instruction))
          consider(instruction, shape->place);
    // The block shares the work of the guard.
    for (uint32_t axis = 0; axis < 3 && !tables.tables.empty(); ++axis)
      if (const protocol::Place place{protocol::Place::Source::Block, axis};
          !hints.forbidden.values.contains(place))
        slotAt(place, protocol::Slot::Type::Integer).wantsValue = true;
  }

  void considerPointers(const analysis::KernelMemory &memory, const LoopInfo &loops) {
    std::map<protocol::Place, unsigned> counts;
    bool reads = false, stores = false;
    for (const analysis::MemoryAccess &access : memory.accesses)
      for (const auto &[root, place] : access.roots) {
        (access.writes ? stores : reads) |= access.plain;
        const Loop *loop = loops.getLoopFor(access.instruction->getParent());
        // One that varies by thread has neighbours once threads are merged.
        const bool hasNeighbours =
            loop || !isa<LoadInst, StoreInst>(access.instruction) || profits_.variesByThread(access.pointer);
        counts[place] += !access.plain ? 0 : hasNeighbours ? 2 : 1;
      }
    for (const analysis::MemoryAccess &access : memory.accesses)
      for (const auto &[root, place] : access.roots) {
        // Threads are independent only if the buffers that they store to are apart.
        const bool checksOverlap =
            (reads || (stores && counts.size() > 1) || !tables_.tables.empty()) && !memory.undeclaredAccess;
        if (!checksOverlap && counts[place] < 2)
          continue;
        protocol::Slot &slot = slotAt(place, protocol::Slot::Type::Pointer);
        slot.wantsAlignment = counts[place] >= 2;
        if (checksOverlap)
          slot.access = std::max(slot.access, access.writes ? protocol::Slot::Access::Write
                                                            : protocol::Slot::Access::Read);
      }
  }

  std::vector<protocol::Slot> take() const {
    std::vector<protocol::Slot> slots;
    // The shape sorts last, and is kept if there are too many.
    for (const auto &[place, slot] : reverse(slots_))
      if (slots.size() < protocol::maxSlots)
        slots.push_back(slot);
    std::ranges::reverse(slots);
    return slots;
  }

private:
  protocol::Slot &slotAt(const protocol::Place &place, protocol::Slot::Type type) {
    protocol::Slot &slot =
        slots_.try_emplace(place, protocol::Slot{.place = place, .type = type}).first->second;
    // The same bytes may be read as a number too; an address is never folded.
    if (type == protocol::Slot::Type::Pointer)
      slot.type = type;
    return slot;
  }

  void consider(Value &value, const protocol::Place &place) {
    if (hints_.forbidden.values.contains(place))
      return;
    if (value.getType()->isPointerTy()) {
      if (any_of(value.users(), [](const User *user) {
            return isa<ICmpInst>(user) && isa<ConstantPointerNull>(user->getOperand(1));
          }))
        slotAt(place, protocol::Slot::Type::Pointer).wantsValue = true;
      return;
    }
    const bool isFloat = value.getType()->isFloatingPointTy();
    const bool wanted = hints_.wanted.values.contains(place);
    if (wanted)
      slotAt(place, isFloat ? protocol::Slot::Type::Float : protocol::Slot::Type::Integer).wanted = true;
    const Profit profit = wanted || tables_.indices.contains(place) ? Profit::Value : profits_.of(&value);
    if (profit == Profit::Value || (profit == Profit::Range && !isFloat))
      slotAt(place, isFloat ? protocol::Slot::Type::Float : protocol::Slot::Type::Integer).wantsValue |=
          profit == Profit::Value || place.source != protocol::Place::Source::Parameter;
  }

  void considerFields(Argument &parameter) {
    const DataLayout &layout = parameter.getParent()->getDataLayout();
    for (const ir::FieldRead &read : ir::usesOfStruct(parameter).reads) {
      Type *type = read.load->getType();
      if (const auto place = ir::placeOf(read.load)) {
        consider(*read.load, *place);
      } else if ((type->isIntegerTy() || type->isFloatingPointTy()) && layout.getTypeStoreSize(type) <= 8 &&
                 none_of(read.indices, [&](const Value *index) { return profits_.variesByThread(index); })) {
        // Unrolling will tell which element it is.
        const uint32_t size = layout.getTypeStoreSize(type);
        SmallVector<uint32_t> offsets;
        collectElements(parameter.getParamByValType(), 0, false, read.offset, size, layout, offsets);
        for (const uint32_t offset : offsets)
          consider(*read.load, {protocol::Place::Source::Parameter, parameter.getArgNo(), offset, size});
      }
    }
  }

  ProfitAnalysis profits_;
  const KernelTables &tables_;
  const analysis::Hints &hints_;
  std::map<protocol::Place, protocol::Slot> slots_;
};

} // namespace

std::vector<protocol::Slot> findUsefulSlots(Function &kernel, const analysis::KernelMemory &memory,
                                            const LoopInfo &loops, const KernelTables &tables,
                                            const analysis::Hints &hints) {
  SlotFinder finder(kernel, tables, hints);
  finder.considerPointers(memory, loops);
  return finder.take();
}

} // namespace hone::summary
