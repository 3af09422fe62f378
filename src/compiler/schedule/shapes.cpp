// The shapes start as the same, and only get weaker until nothing changes.
//
// A stride holds modulo the width of the narrowest integer on its way. It is exact where the whole group lies
// between two multiples of the alignment, and no rule but one about low bits concludes anything otherwise.

#include "compiler/schedule/shapes.h"

#include "compiler/analysis/thread_relations.h"
#include "compiler/ir/address_spaces.h"
#include "compiler/ir/inline_ptx.h"
#include "compiler/ir/launch_shape.h"

#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/KnownBits.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace hone::schedule {
namespace {

/// These keep all products within 64 bits.
constexpr uint64_t maxAlignment = 1 << 30, maxStride = 1 << 30;

uint64_t lowestBit(uint64_t number) {
  return number ? std::min(number & -number, maxAlignment) : maxAlignment;
}

Shape strided(uint64_t stride, uint64_t alignment, uint64_t slack) {
  if (stride == 0 || stride > maxStride)
    return Shape::varying();
  alignment = std::clamp<uint64_t>(alignment, 1, maxAlignment);
  return slack < alignment ? Shape{Shape::Kind::Strided, stride, alignment, slack}
                           : Shape{Shape::Kind::Strided, stride};
}

Shape scaled(const Shape &shape, uint64_t factor) {
  return !shape.isStrided() || factor > maxStride
             ? Shape::varying()
             : strided(shape.stride * factor, shape.alignment * lowestBit(factor), shape.slack * factor);
}

Shape meet(const Shape &first, const Shape &second) {
  if (first.kind != second.kind || first.stride != second.stride)
    return Shape::varying();
  return !first.isStrided() ? first
         : first.slack == second.slack
             ? strided(first.stride, std::min(first.alignment, second.alignment), first.slack)
             : strided(first.stride, 1, 0);
}

/// Whether each thread must do it, even with the same operands.
bool isDoneByEach(const Instruction &instruction) {
  if (isa<AllocaInst>(instruction) || instruction.isAtomic() || instruction.isVolatile())
    return true;
  const auto *call = dyn_cast<CallBase>(&instruction);
  return call && (call->mayWriteToMemory() || ir::inlinePtxEffects(*call).has(ptx::Effect::SharesCarry)) &&
         !isa<MemIntrinsic>(call) && !isAssumeLikeIntrinsic(call) && !analysis::isBarrier(*call);
}

/// The stores to a variable, or nothing if it may be written in another way.
std::optional<SmallVector<const StoreInst *>> storesTo(const GlobalVariable &variable) {
  SmallVector<const StoreInst *> stores;
  SmallSetVector<const Value *, 16> pointers;
  pointers.insert(&variable);
  for (size_t next = 0; next < pointers.size(); ++next)
    for (const Use &use : pointers[next]->uses()) {
      const User *user = use.getUser();
      const auto *store = dyn_cast<StoreInst>(user);
      const auto *call = dyn_cast<IntrinsicInst>(user);
      if (store && use.getOperandNo() == StoreInst::getPointerOperandIndex())
        stores.push_back(store);
      else if (isa<GEPOperator, AddrSpaceCastOperator, PHINode, SelectInst>(user))
        pointers.insert(user);
      else if (!isa<LoadInst>(user) && !(call && call->onlyReadsMemory() && !call->getType()->isPointerTy()))
        return std::nullopt;
    }
  return stores;
}

} // namespace

Group Group::of(const Factor &factor) {
  Group group{.count = factor.count};
  const uint64_t period = uint64_t{factor.step} * factor.count;
  group.indices[factor.axis] = strided(factor.step, lowestBit(period), factor.step - 1);
  return group;
}

Group Group::ofBlock() {
  return {.indices = {Shape::varying(), Shape::varying(), Shape::varying()}, .areApart = true};
}

Group Group::ofWarp(const Space &space) {
  Group group{.areApart = true};
  uint64_t lanes = 1;
  for (unsigned axis = 0; axis < firstGridAxis; ++axis) {
    const uint64_t size = space.sizes[axis];
    if (warpSize % lanes == 0 && lanes * size % warpSize == 0) {
      group.count = warpSize / lanes;
      group.indices[axis] = group.count > 1 ? strided(1, group.count, 0) : Shape();
      break;
    }
    group.indices[axis] = size > 1 ? Shape::varying() : Shape();
    lanes *= size;
  }
  return group;
}

SmallVector<GlobalVariable *> sharedVariablesOf(Module &module) {
  return to_vector(make_pointer_range(make_filter_range(module.globals(), [](const GlobalVariable &variable) {
    return variable.getAddressSpace() == ir::sharedSpace && !variable.use_empty();
  })));
}

class Shapes::Solver {
public:
  Solver(Shapes &result, Regions &regions, ScalarEvolution &evolution, const Group &group)
      : result_(result), regions_(regions), evolution_(evolution), group_(group) {}

  void solve() {
    if (!all_of(drop_begin(group_.indices, firstGridAxis), std::mem_fn(&Shape::isSame)))
      findSharedVariables();
    do {
      hasChanged_ = false;
      for (BasicBlock *block : regions_.blocks())
        for (Instruction &instruction : *block)
          visit(instruction);
      for (const auto &[variable, stores] : shared_)
        if (any_of(stores, [&](const StoreInst *store) { return differs(*store); }))
          weaken(variable, Shape::varying());
    } while (hasChanged_);
  }

private:
  Shape of(const Value *value) const { return result_.of(value); }

  void findSharedVariables() {
    for (GlobalVariable *variable : sharedVariablesOf(*regions_.blocks().front()->getModule()))
      // All dynamic ones are the same memory.
      if (const auto stores = variable->isDeclaration() ? std::nullopt : storesTo(*variable))
        shared_.emplace_back(variable, *stores);
      else
        weaken(variable, Shape::varying());
  }

  bool differs(const StoreInst &store) const {
    return !of(&store).isSame() || any_of(result_.divergent_, [&](const auto &entry) {
      return entry.first->blocks.contains(const_cast<BasicBlock *>(store.getParent()));
    });
  }

  void weaken(const Value *value, const Shape &shape) {
    const auto [known, isNew] = result_.shapes_.try_emplace(value, shape);
    const Shape next = isNew ? shape : meet(known->second, shape);
    hasChanged_ |= isNew || next != known->second;
    known->second = next;
  }

  void visit(Instruction &instruction) {
    Shape shape = transfer(instruction);
    // A group must not straddle the sign's bit.
    if (shape.isStrided() && instruction.getType()->isIntegerTy())
      shape = strided(shape.stride,
                      std::min(shape.alignment,
                               uint64_t{1} << std::min(instruction.getType()->getIntegerBitWidth() - 1, 32U)),
                      shape.slack);
    weaken(&instruction, shape);
    if (instruction.isTerminator() && !shape.isSame() && branches_.insert(&instruction).second)
      diverge(instruction);
  }

  void diverge(Instruction &branch) {
    const Region *region = regions_.around(*branch.getParent());
    if (!region) {
      result_.tangle_ = &branch;
      return;
    }
    result_.divergent_[region] |= region->split != branch.getParent();
    const auto pin = [&](BasicBlock *block) {
      for (const PHINode &phi : block->phis())
        weaken(&phi, Shape::varying());
    };
    if (region->join)
      pin(region->join);
    if (region->mayBeMasked)
      for_each(region->blocks, pin);
  }

  Shape transfer(Instruction &instruction) const {
    if (const auto read = ir::shapeReadOf(&instruction))
      return !read->isIndex ? Shape() : group_.indices[analysis::axisOf(read->place)];
    if (isDoneByEach(instruction) ||
        (group_.areApart && (analysis::readsThreadRegister(instruction) ||
                             ir::inlinePtxEffects(instruction).has(ptx::Effect::ReadsSpecialRegister) ||
                             analysis::isWarpCollective(instruction))))
      return Shape::varying();
    if (const auto *phi = dyn_cast<PHINode>(&instruction)) {
      std::optional<Shape> shape;
      for (const Value *value : phi->incoming_values())
        if (!isa<Instruction>(value) || result_.shapes_.contains(value))
          shape = shape ? meet(*shape, of(value)) : of(value);
      return shape.value_or(Shape());
    }
    const auto shapes =
        map_range(instruction.operand_values(), [&](const Value *value) { return of(value); });
    if (all_of(shapes, std::mem_fn(&Shape::isSame)))
      return {};
    if (any_of(shapes, std::mem_fn(&Shape::isVarying)) || !instruction.getType()->isIntOrPtrTy())
      return Shape::varying();
    if (isa<ZExtInst, SExtInst, TruncInst, AddrSpaceCastInst, FreezeInst>(instruction))
      return of(instruction.getOperand(0));
    if (auto *address = dyn_cast<GEPOperator>(&instruction))
      return ofAddress(*address);
    if (const auto *choice = dyn_cast<SelectInst>(&instruction))
      return of(choice->getCondition()).isSame()
                 ? meet(of(choice->getTrueValue()), of(choice->getFalseValue()))
                 : Shape::varying();
    return isa<BinaryOperator, ICmpInst>(instruction) ? ofOperation(instruction) : Shape::varying();
  }

  /// How far the last thread's value may lie past a multiple of the alignment.
  uint64_t reachOf(const Shape &shape) const { return shape.slack + shape.stride * (group_.count - 1); }

  /// The size of an aligned run of numbers that holds the whole group, or 0.
  uint64_t runOf(const Shape &shape) const {
    return shape.isStrided() && reachOf(shape) < shape.alignment ? PowerOf2Ceil(reachOf(shape) + 1) : 0;
  }

  uint64_t alignmentOf(Value *value, int64_t plus = 0) const {
    const SCEV *sum = evolution_.getSCEV(value);
    if (plus)
      sum = evolution_.getAddExpr(sum, evolution_.getConstant(sum->getType(), plus, true));
    return uint64_t{1} << std::min(evolution_.getMinTrailingZeros(sum), 30U);
  }

  /// Adds what is the same for all, a multiple of `alignment` that is at most `most`.
  Shape plus(const Shape &shape, uint64_t alignment, uint64_t most) const {
    if (!shape.isStrided())
      return shape;
    return alignment < shape.alignment && most < shape.alignment && most + reachOf(shape) < shape.alignment
               ? strided(shape.stride, shape.alignment, shape.slack + most)
               : strided(shape.stride, std::min(shape.alignment, alignment), shape.slack);
  }

  Shape plus(const Shape &shape, Value *other, uint64_t scale = 1) const {
    const Shape second = of(other);
    if (!second.isSame())
      return plus(shape, scaled(second, scale));
    const uint64_t most = other->getType()->isPointerTy()
                              ? UINT64_MAX
                              : evolution_.getUnsignedRangeMax(evolution_.getSCEV(other)).getLimitedValue();
    return plus(shape, alignmentOf(other) * lowestBit(scale), SaturatingMultiply(most, scale));
  }

  Shape plus(const Shape &first, const Shape &second) const {
    if (first.isSame() || !second.isStrided())
      return second;
    return !runOf(first) || !runOf(second)
               ? Shape::varying()
               : strided(first.stride + second.stride, std::min(first.alignment, second.alignment),
                         first.slack + second.slack);
  }

  Shape ofAddress(GEPOperator &address) const {
    const DataLayout &layout = evolution_.getDataLayout();
    const unsigned width = layout.getIndexTypeSizeInBits(address.getType());
    SmallMapVector<Value *, APInt, 4> terms;
    APInt constant(width, 0);
    if (!address.collectOffset(layout, width, terms, constant))
      return Shape::varying();
    terms.try_emplace(address.getPointerOperand(), width, 1);
    Shape sum;
    for (const bool isSame : {false, true})
      for (const auto &[value, scale] : terms)
        if (of(value).isSame() == isSame)
          sum = plus(sum, value, scale.getZExtValue());
    return sum.isSame() ? Shape::varying()
                        : plus(sum, lowestBit(constant.getZExtValue()), constant.getZExtValue());
  }

  Shape ofOperation(Instruction &operation) const {
    Value *left = operation.getOperand(0), *right = operation.getOperand(1);
    const bool isSwapped = of(left).isSame();
    if (isSwapped && !operation.isCommutative() && !isa<ICmpInst>(operation))
      return Shape::varying();
    if (isSwapped)
      std::swap(left, right);
    const Shape shape = of(left);
    if (match(&operation, m_AddLike(m_Value(), m_Value())))
      return plus(shape, right);
    if (!of(right).isSame() || !right->getType()->isIntegerTy())
      return Shape::varying();

    const auto *constant = dyn_cast<ConstantInt>(right);
    const uint64_t number = constant ? constant->getLimitedValue() : UINT64_MAX, run = runOf(shape);
    const auto isMultiple = [&](int64_t plus = 0) { return run && alignmentOf(right, plus) >= run; };
    const auto sameIf = [](bool holds) { return holds ? Shape() : Shape::varying(); };
    switch (operation.getOpcode()) {
    case Instruction::Sub:
      return plus(shape, alignmentOf(right), UINT64_MAX);
    case Instruction::Mul:
      return scaled(shape, number);
    case Instruction::Shl:
      return scaled(shape, number < 32 ? uint64_t{1} << number : UINT64_MAX);
    case Instruction::LShr:
    case Instruction::AShr:
      if (number < 32 && shape.stride % (uint64_t{1} << number) == 0)
        return strided(shape.stride >> number, shape.alignment >> number, shape.slack >> number);
      return sameIf(constant && run && number >= Log2_64(run));
    case Instruction::UDiv:
      return sameIf(isMultiple());
    case Instruction::URem:
      // By a variable, it is not computed for a member that is masked off, and others could not build on
      // that.
      if (!constant)
        return Shape::varying();
      [[fallthrough]];
    case Instruction::Xor:
    case Instruction::Or:
      return isMultiple() ? plus(shape, alignmentOf(right), UINT64_MAX) : Shape::varying();
    case Instruction::And:
      if (constant && (number & (run - 1) & -lowestBit(shape.stride)) == 0)
        return {};
      return isMultiple(1) ? shape : Shape::varying();
    case Instruction::ICmp: {
      const auto &test = cast<ICmpInst>(operation);
      const ICmpInst::Predicate predicate = isSwapped ? test.getSwappedPredicate() : test.getPredicate();
      return sameIf(!test.isEquality() && isMultiple(ICmpInst::isLE(predicate) || ICmpInst::isGT(predicate)));
    }
    default:
      return Shape::varying();
    }
  }

  Shapes &result_;
  Regions &regions_;
  ScalarEvolution &evolution_;
  const Group &group_;
  /// The variables of shared memory that may be the same, with their stores.
  SmallVector<std::pair<const GlobalVariable *, SmallVector<const StoreInst *>>> shared_;
  SmallPtrSet<const Instruction *, 16> branches_;
  bool hasChanged_ = false;
};

Shapes::Shapes(Regions &regions, ScalarEvolution &evolution, const Group &group) {
  Solver(*this, regions, evolution, group).solve();
}

Shape Shapes::of(const Value *value) const {
  if (const auto *expression = dyn_cast<ConstantExpr>(value))
    return all_of(expression->operand_values(), [&](const Value *part) { return of(part).isSame(); })
               ? Shape()
               : Shape::varying();
  return shapes_.lookup(value);
}

} // namespace hone::schedule
