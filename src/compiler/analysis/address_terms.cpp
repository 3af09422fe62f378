#include "compiler/analysis/address_terms.h"

#include "compiler/analysis/thread_dependence.h"
#include "compiler/analysis/value_ranges.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace hone::analysis {
namespace {

constexpr unsigned maxDepth = 12;
constexpr size_t maxTerms = 24;

bool isConstant(const Sum &sum) {
  return all_of(sum, [](const auto &term) { return term.first.factors.empty(); });
}

/// Nothing if the result would be long, or would mix products of both widths.
std::optional<Sum> multiply(const Sum &left, const Sum &right, bool isNarrow) {
  if (left.size() * right.size() > maxTerms)
    return std::nullopt;
  const bool onlyScales = isConstant(left) || isConstant(right);
  Sum result;
  for (const auto &[first, firstMultiple] : left)
    for (const auto &[second, secondMultiple] : right) {
      const bool hasNarrowPart = first.isNarrow || second.isNarrow;
      if (hasNarrowPart && !isNarrow && !onlyScales)
        return std::nullopt;
      Product product;
      std::ranges::merge(first.factors, second.factors, std::back_inserter(product.factors));
      product.isNarrow = product.factors.size() > 1 && (isNarrow || hasNarrowPart);
      addMultiple(result, {{product, firstMultiple}}, secondMultiple);
    }
  return result;
}

} // namespace

void addMultiple(Sum &sum, const Sum &other, uint64_t multiple) {
  for (const auto &[product, count] : other) {
    uint64_t &total = sum[product];
    total += count * multiple;
    if (total == 0)
      sum.erase(product);
  }
}

Use *addressOperand(Instruction &instruction) {
  if (isa<LoadInst, AtomicRMWInst, AtomicCmpXchgInst>(instruction))
    return &instruction.getOperandUse(0);
  return isa<StoreInst>(instruction) ? &instruction.getOperandUse(StoreInst::getPointerOperandIndex())
                                     : nullptr;
}

Sum AddressTerms::whole(Value *value, bool isUnsigned) {
  const auto [entry, isNew] = numbers_.try_emplace({value, isUnsigned}, factors_.size());
  if (isNew)
    factors_.push_back({value, isUnsigned});
  return {{Product{{entry->second}}, 1}};
}

bool AddressTerms::cannotWrapUnsigned(Instruction &operation) {
  if (match(&operation, m_DisjointOr(m_Value(), m_Value())))
    return true;
  if (!isa<OverflowingBinaryOperator>(operation))
    return false;
  return operation.hasNoUnsignedWrap() ||
         ConstantRange::makeGuaranteedNoWrapRegion(cast<BinaryOperator>(operation).getOpcode(),
                                                   ranges_.at(operation.getOperand(1), access_),
                                                   OverflowingBinaryOperator::NoUnsignedWrap)
             .contains(ranges_.at(operation.getOperand(0), access_));
}

std::optional<Sum> AddressTerms::sumOfOperation(Instruction &operation, bool isUnsigned, unsigned depth) {
  const unsigned width = operation.getType()->getIntegerBitWidth();
  Value *left = nullptr;
  Value *right = nullptr;
  const APInt *number = nullptr;
  // In a 32-bit address, only the low halves count.
  if (addressIsShort_ && isa<TruncInst, ZExtInst>(operation) &&
      operation.getOperand(0)->getType()->getIntegerBitWidth() >= 32)
    return sumOf(operation.getOperand(0), false, depth);
  if (match(&operation, m_ZExt(m_Value(left))) && width == 64)
    return sumOf(left, !operation.hasNonNeg() && !ranges_.at(left, access_).isAllNonNegative(), depth);
  if (match(&operation, m_SExt(m_Value(left))) && width == 64)
    return sumOf(left, false, depth);

  if (isUnsigned && match(&operation, m_Add(m_Value(left), m_Negative(number))) &&
      ranges_.at(left, access_).getUnsignedMin().uge(number->abs())) {
    Sum sum = sumOf(left, true, depth);
    addMultiple(sum, {{Product(), 1}}, number->getSExtValue());
    return sum;
  }
  if (isUnsigned && !cannotWrapUnsigned(operation))
    return std::nullopt;
  if (const bool subtracts = match(&operation, m_Sub(m_Value(left), m_Value(right)));
      subtracts || match(&operation, m_AddLike(m_Value(left), m_Value(right)))) {
    Sum sum = sumOf(left, isUnsigned, depth);
    addMultiple(sum, sumOf(right, isUnsigned, depth), subtracts ? -1 : 1);
    return sum.size() <= maxTerms ? std::optional(sum) : std::nullopt;
  }
  if (match(&operation, m_Shl(m_Value(left), m_APInt(number))) && number->ult(width))
    return multiply(sumOf(left, isUnsigned, depth), {{Product(), uint64_t{1} << number->getZExtValue()}},
                    false);
  if (match(&operation, m_Mul(m_Value(left), m_Value(right)))) {
    // A stride such as (width + 2) * (height + 2) is best kept in one piece.
    if (!isa<Constant>(right) && isSameForLaunch(&operation))
      return std::nullopt;
    const auto operand = [&](Value *value) {
      const bool isStride = !isa<Constant>(right) && isa<BinaryOperator>(value) && isSameForLaunch(value);
      return isStride ? whole(value, isUnsigned) : sumOf(value, isUnsigned, depth);
    };
    const Sum first = operand(left);
    // Without a wrap, the 32-bit product is the 64-bit one.
    return multiply(first, operand(right), addressIsShort_ || (width == 32 && !isUnsigned));
  }
  return std::nullopt;
}

Sum AddressTerms::sumOf(Value *value, bool isUnsigned, unsigned depth) {
  const unsigned width = value->getType()->getIntegerBitWidth();
  if (const auto *number = dyn_cast<ConstantInt>(value); number && width <= 64) {
    Sum sum;
    addMultiple(sum, {{Product(), 1}}, isUnsigned ? number->getZExtValue() : number->getSExtValue());
    return sum;
  }
  // Narrower arithmetic wraps in ordinary programs.
  if (auto *operation = dyn_cast<Instruction>(value);
      operation && depth < maxDepth && (width == 32 || width == 64))
    if (std::optional<Sum> sum =
            sumOfOperation(*operation, isUnsigned, depth + (isa<BinaryOperator>(value) ? 1 : 0))) {
      const bool multiplies = is_contained({Instruction::Mul, Instruction::Shl}, operation->getOpcode());
      if (multiplies && width == 32 && !isUnsigned && !addressIsShort_ && !operation->hasNoSignedWrap())
        for (const Product &product : make_first_range(*sum))
          mayHaveWrapped_.insert(product.factors.begin(), product.factors.end());
      return std::move(*sum);
    }
  return whole(value, isUnsigned);
}

Address AddressTerms::decompose(Instruction &access) {
  const DataLayout &layout = access.getDataLayout();
  Address address{addressOperand(access)->get(), {}, 0};
  const unsigned width = layout.getIndexTypeSizeInBits(address.base->getType());
  access_ = &access;
  addressIsShort_ = width == 32;
  while (auto *step = dyn_cast<GEPOperator>(address.base)) {
    SmallMapVector<Value *, APInt, 4> indices;
    APInt constant(width, 0);
    if (!step->collectOffset(layout, width, indices, constant))
      break;
    addMultiple(address.terms, {{Product(), 1}}, constant.getSExtValue());
    for (const auto &[index, scale] : indices) {
      addMultiple(address.terms, sumOf(index, false, 0), scale.getSExtValue());
      address.unit = std::min(address.unit, scale.abs().getZExtValue());
    }
    address.base = step->getPointerOperand();
  }
  if (const auto constant = address.terms.extract(Product()))
    address.constant = SignExtend64(constant.mapped(), width);
  return address;
}

SmallVector<AddressTerms::Factor, 2> AddressTerms::factorsOf(const Product &product) const {
  return map_to_vector<2>(product.factors, [&](unsigned number) { return factors_[number]; });
}

bool AddressTerms::mayHaveWrapped(const Product &product) const {
  return any_of(product.factors, [&](unsigned number) { return mayHaveWrapped_.contains(number); });
}

Value *AddressTerms::advance(IRBuilder<> &builder, Value *pointer, ArrayRef<Factor> factors, bool isNarrow,
                             int64_t multiple) {
  Type *indexType = builder.GetInsertBlock()->getDataLayout().getIndexType(pointer->getType());
  Value *offset = nullptr;
  for (const Factor &factor : factors) {
    Value *value =
        builder.CreateIntCast(factor.value, isNarrow ? builder.getInt32Ty() : indexType, !factor.isUnsigned);
    offset = offset ? builder.CreateMul(offset, value) : value;
  }
  Constant *scale = ConstantInt::get(indexType, multiple, /*IsSigned=*/true, /*ImplicitTrunc=*/true);
  return builder.CreatePtrAdd(
      pointer, offset ? builder.CreateMul(builder.CreateSExt(offset, indexType), scale) : scale);
}

} // namespace hone::analysis
