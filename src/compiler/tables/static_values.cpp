#include "compiler/tables/static_values.h"

#include "compiler/analysis/binding_times.h"
#include "compiler/ir/address_spaces.h"
#include "compiler/ir/parameter_fields.h"
#include "compiler/ir/sealed.h"
#include "compiler/ir/table_facts.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/ConstantFolding.h>

#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace hone::tables {
namespace {

int64_t offsetOf(StaticValue pointer) { return cast<ConstantInt>(pointer.constant)->getSExtValue(); }

/// Whether this is a generic or a global pointer, whose address is the number that the host knows.
bool isPlainPointer(const Type *type) {
  return type->isPointerTy() &&
         is_contained({ir::genericSpace, ir::globalSpace}, type->getPointerAddressSpace());
}

StaticValue numberOrNothing(Constant *constant) {
  if (!constant || constant->getType()->isPtrOrPtrVectorTy() || isa<UndefValue, ConstantExpr>(constant) ||
      constant->containsUndefOrPoisonElement() || constant->containsConstantExpression())
    return {};
  return {constant};
}

StaticValue comparePointers(const ICmpInst &comparison, StaticValue left, StaticValue right) {
  if (left.base != right.base)
    return {};
  return {ConstantInt::getBool(comparison.getType(), ICmpInst::compare(left.constant->getUniqueInteger(),
                                                                       right.constant->getUniqueInteger(),
                                                                       comparison.getSignedPredicate()))};
}

} // namespace

StaticEvaluator::StaticEvaluator(Function &kernel)
    : layout_(kernel.getDataLayout()), offsetType_(Type::getInt64Ty(kernel.getContext())),
      facts_(ir::attachedFacts(*kernel.getParent())), variables_(ir::attachedVariables(*kernel.getParent())),
      snapshot_(ir::attachedTables(*kernel.getParent(), ir::snapshotName)) {
  for (const protocol::TablePiece &piece : snapshot_)
    used_.emplace_back(piece.bytes.size());
  for (Instruction &instruction : instructions(kernel))
    if (const auto place = isTable(&instruction) ? ir::placeOf(&instruction) : std::nullopt)
      fields_.try_emplace(*place, &instruction);
}

bool StaticEvaluator::isTable(const Value *root) const {
  const auto source = ir::sourceOf(root, variables_);
  return source &&
         any_of(snapshot_, [&](const protocol::TablePiece &piece) { return piece.source == *source; });
}

StaticValue StaticEvaluator::pointerTo(Value *base, int64_t offset) const {
  return {ConstantInt::getSigned(offsetType_, offset), base};
}

StaticValue StaticEvaluator::evaluate(Value *value) const {
  if (!value->getType()->isPointerTy())
    return numberOrNothing(dyn_cast<Constant>(value));
  if (isa<ConstantPointerNull>(value))
    return isPlainPointer(value->getType()) ? pointerTo(nullptr, 0) : StaticValue();
  APInt offset(layout_.getIndexTypeSizeInBits(value->getType()), 0);
  Value *base = value->stripAndAccumulateConstantOffsets(layout_, offset, /*AllowNonInbounds=*/true);
  const auto *argument = dyn_cast<Argument>(base);
  if (isTable(base) || analysis::isLiteralTable(base) || (argument && argument->hasByValAttr()))
    return pointerTo(base, offset.getSExtValue());
  return {};
}

StaticValue StaticEvaluator::evaluate(Instruction &instruction, ArrayRef<StaticValue> operands) {
  if (isa<SelectInst>(instruction) && isa_and_nonnull<ConstantInt>(operands[0].constant))
    return operands[operands[0].constant->isOneValue() ? 1 : 2];
  if (operands.empty() || !all_of(operands, [](StaticValue operand) { return static_cast<bool>(operand); }))
    return {};
  Type *type = instruction.getType();
  if (auto *read = dyn_cast<LoadInst>(&instruction))
    return read->isSimple() ? load(*read, operands[0]) : StaticValue();
  if (isa<FreezeInst>(instruction))
    return operands[0];
  if (const auto *step = dyn_cast<GetElementPtrInst>(&instruction))
    return stepPointer(*step, operands);
  if (isa<AddrSpaceCastInst>(instruction))
    return operands[0].base || isPlainPointer(type) ? operands[0] : StaticValue();
  if (isa<IntToPtrInst>(instruction))
    return isPlainPointer(type) && operands[0].constant->getType() == offsetType_ ? operands[0]
                                                                                  : StaticValue();
  if (any_of(zip(instruction.operand_values(), operands),
             [](const auto &pair) { return std::get<0>(pair)->getType()->isPointerTy(); })) {
    const auto *comparison = dyn_cast<ICmpInst>(&instruction);
    return comparison ? comparePointers(*comparison, operands[0], operands[1]) : StaticValue();
  }

  SmallVector<Constant *> constants =
      map_to_vector(operands, [](StaticValue value) { return value.constant; });
  if (const auto sealed = ir::Sealed::match(&instruction))
    return numberOrNothing(sealed->fold(constants));
  if (auto *call = dyn_cast<CallBase>(&instruction)) {
    if (!isa<IntrinsicInst>(call) || !call->doesNotAccessMemory() || call->isConvergent())
      return {};
    constants.push_back(call->getCalledFunction());
  }
  return numberOrNothing(ConstantFoldInstOperands(&instruction, constants, layout_, nullptr,
                                                  /*AllowNonDeterministic=*/false));
}

StaticValue StaticEvaluator::stepPointer(const GetElementPtrInst &step,
                                         ArrayRef<StaticValue> operands) const {
  SmallVector<const Value *> indices;
  for (const StaticValue index : operands.drop_front())
    indices.push_back(index.constant);
  APInt offset(layout_.getIndexTypeSizeInBits(step.getType()), 0);
  if (!step.getType()->isPointerTy() ||
      !GEPOperator::accumulateConstantOffset(step.getSourceElementType(), indices, layout_, offset))
    return {};
  return {ConstantInt::get(offsetType_, operands[0].constant->getUniqueInteger() + offset.sext(64)),
          operands[0].base};
}

StaticValue StaticEvaluator::load(LoadInst &load, StaticValue address) {
  const int64_t offset = offsetOf(address);
  Type *type = isPlainPointer(load.getType()) ? offsetType_ : load.getType();
  const uint64_t size = layout_.getTypeStoreSize(type);
  if (const auto *argument = dyn_cast_or_null<Argument>(address.base); argument && argument->hasByValAttr())
    return loadField(load, *argument, offset);
  if (address.base && analysis::isLiteralTable(address.base)) {
    Constant *contents = cast<GlobalVariable>(address.base)->getInitializer();
    if (offset < 0 || offset + size > layout_.getTypeStoreSize(contents->getType()))
      return {};
    return numberOrNothing(ConstantFoldLoadFromConst(contents, load.getType(), APInt(64, offset), layout_));
  }

  const auto source = address.base ? ir::sourceOf(address.base, variables_) : protocol::TableSource();
  const protocol::TablePiece *piece =
      source ? protocol::findPiece(snapshot_, *source, offset, size) : nullptr;
  // A misaligned load is left to fault.
  if (!piece ||
      (piece->phase + offset) % std::min<int64_t>(load.getAlign().value(), protocol::tableWordSize) != 0)
    return {};
  const size_t start = offset - piece->offset;
  Constant *bytes = ConstantDataArray::get(
      load.getContext(), arrayRefFromStringRef(StringRef(piece->bytes).substr(start, size)));
  const StaticValue value = numberOrNothing(ConstantFoldLoadFromConst(bytes, type, layout_));
  if (value)
    std::fill_n(used_[piece - snapshot_.data()].begin() + static_cast<ptrdiff_t>(start), size, true);
  return value;
}

StaticValue StaticEvaluator::loadField(LoadInst &load, const Argument &argument, int64_t offset) const {
  Type *type = load.getType();
  if (!isUInt<32>(offset))
    return {};
  const protocol::Place place{protocol::Place::Source::Parameter, argument.getArgNo(),
                              static_cast<uint32_t>(offset),
                              static_cast<uint32_t>(layout_.getTypeStoreSize(type))};
  if (const auto field = fields_.find(place); field != fields_.end() && type->isPointerTy())
    return pointerTo(field->second, 0);
  const auto known = facts_.find(place);
  if (known == facts_.end() || known->second.fact.kind != protocol::Fact::Kind::Equals ||
      !(type->isIntegerTy() || type->isFloatingPointTy()))
    return {};
  const APInt bits = APInt(64, known->second.fact.value).trunc(type->getPrimitiveSizeInBits());
  return {ConstantExpr::getBitCast(ConstantInt::get(load.getContext(), bits), type)};
}

Value *StaticEvaluator::materialize(IRBuilderBase &builder, StaticValue value, Type *type) {
  assert(value && "a dynamic value has no constant form");
  if (!type->isPointerTy())
    return value.constant;
  if (!value.base)
    return builder.CreateIntToPtr(value.constant, type);
  Value *base = value.base;
  if (const auto *argument = dyn_cast<Argument>(base))
    base = builder.GetInsertBlock()->getParent()->getArg(argument->getArgNo());
  else if (const auto place = ir::placeOf(base))
    base = ir::createPointerAt(builder, *place);
  if (offsetOf(value) != 0)
    base = builder.CreatePtrAdd(base, value.constant);
  return builder.CreateAddrSpaceCast(base, type);
}

protocol::TableBytes StaticEvaluator::usedBytes() const {
  protocol::TableBytes pieces;
  for (const auto [piece, used] : zip_equal(snapshot_, used_))
    for (size_t at = 0; at < used.size(); ++at) {
      if (used[at] && (at == 0 || !used[at - 1]))
        pieces.push_back({piece.source, piece.phase, piece.offset + static_cast<int64_t>(at), ""});
      if (used[at])
        pieces.back().bytes += piece.bytes[at];
    }
  std::ranges::sort(pieces, {},
                    [](const protocol::TablePiece &piece) { return std::pair(piece.source, piece.offset); });
  return pieces;
}

} // namespace hone::tables
