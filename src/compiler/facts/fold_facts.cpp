// Before:  kernel(i32 %n, ptr %a) { %w = ntid.x; %t = tid.x; use(%n, %w, %t) }
// After:   kernel(i32 %n, ptr nonnull align 16 %a) { %t = range(0, 128) tid.x; use(500, 128, %t) }
//
// The parameters stay, so that a variant is launched with the generic kernel's arguments.

#include "compiler/ir/kernel_facts.h"
#include "compiler/ir/launch_shape.h"
#include "compiler/ir/parameter_fields.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/PassManager.h>

using namespace llvm;

namespace hone::facts {
namespace {

void foldShape(CallInst &read, bool isIndex, const protocol::Fact &fact) {
  if (fact.kind == protocol::Fact::Kind::Unknown)
    return;
  const bool exact = fact.kind == protocol::Fact::Kind::Equals;
  const uint64_t lowest = isIndex ? 0 : exact ? fact.value : 1;
  const ConstantRange range(APInt(32, lowest), APInt(32, exact && !isIndex ? fact.value + 1 : fact.value));
  if (const APInt *only = range.getSingleElement()) {
    read.replaceAllUsesWith(ConstantInt::get(read.getType(), *only));
  } else {
    read.removeRetAttr(Attribute::Range);
    read.addRangeRetAttr(range);
  }
}

/// Folds the comparisons of a pointer with null. The pointer itself stays, as an access through a null
/// pointer must fault as it does in the generic kernel.
void foldNullTests(Value &pointer, bool isNull) {
  for (User *user : pointer.users())
    if (auto *test = dyn_cast<ICmpInst>(user);
        test && test->isEquality() && isa<ConstantPointerNull>(test->getOperand(1)))
      test->replaceAllUsesWith(ConstantInt::getBool(test->getType(), test->isTrueWhenEqual() == isNull));
}

void foldValue(Value &value, uint64_t bits) {
  Type *type = value.getType();
  if (type->isPointerTy())
    return foldNullTests(value, bits == 0);
  const APInt number = APInt(64, bits).trunc(type->getPrimitiveSizeInBits());
  value.replaceAllUsesWith(ConstantExpr::getBitCast(ConstantInt::get(value.getContext(), number), type));
}

void boundValue(Value &value, uint64_t limit) {
  if (!value.getType()->isIntegerTy() || !isUIntN(value.getType()->getIntegerBitWidth(), limit))
    return;
  const unsigned width = value.getType()->getIntegerBitWidth();
  const ConstantRange range(APInt(width, 0), APInt(width, limit));
  if (auto *parameter = dyn_cast<Argument>(&value))
    parameter->addAttr(Attribute::get(value.getContext(), Attribute::Range, range));
  else
    cast<LoadInst>(value).setMetadata(
        LLVMContext::MD_range, MDBuilder(value.getContext()).createRange(range.getLower(), range.getUpper()));
}

void alignPointer(Value &pointer, uint64_t alignment) {
  if (!pointer.getType()->isPointerTy())
    return;
  LLVMContext &context = pointer.getContext();
  if (auto *parameter = dyn_cast<Argument>(&pointer)) {
    parameter->addAttr(Attribute::NonNull);
    parameter->addAttr(Attribute::getWithAlignment(context, Align(alignment)));
    return;
  }
  auto &load = cast<LoadInst>(pointer);
  load.setMetadata(LLVMContext::MD_nonnull, MDNode::get(context, {}));
  load.setMetadata(
      LLVMContext::MD_align,
      MDNode::get(context, ConstantAsMetadata::get(ConstantInt::get(Type::getInt64Ty(context), alignment))));
}

void foldParameter(Value &value, const protocol::Fact &fact) {
  switch (fact.kind) {
  case protocol::Fact::Kind::Unknown:
    return;
  case protocol::Fact::Kind::Equals:
    return foldValue(value, fact.value);
  case protocol::Fact::Kind::Below:
    return boundValue(value, fact.value);
  case protocol::Fact::Kind::Aligned:
    return alignPointer(value, fact.value);
  }
}

} // namespace

bool foldFacts(Function &function, FunctionAnalysisManager &) {
  const ir::KnownFacts facts = ir::attachedFacts(*function.getParent());
  if (facts.empty())
    return false;
  const auto fold = [&](Value &value) {
    const auto shape = ir::shapeReadOf(&value);
    const auto place = shape ? shape->place : ir::placeOf(&value);
    const auto known = place ? facts.find(*place) : facts.end();
    if (known == facts.end())
      return;
    if (shape)
      foldShape(cast<CallInst>(value), shape->isIndex, known->second.fact);
    else
      foldParameter(value, known->second.fact);
  };
  for_each(function.args(), fold);
  for_each(instructions(function), fold);
  return true;
}

} // namespace hone::facts
