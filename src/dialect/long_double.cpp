// On the device a long double has the host's size, so that layouts agree, and a double's precision, as under
// nvcc. NVPTX knows no x86_fp80, so it becomes a type of the same size and alignment.
//
// Before:  %sum = fadd x86_fp80 %a, %b
// After:   %sum = <2 x double> <fadd double %a[0], %b[0]; 0>
#include "dialect/lowering_steps.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

namespace hone::dialect {
namespace {

using namespace llvm;

bool isLongDouble(const Value *value) { return value->getType()->isX86_FP80Ty(); }

/// Whether this is the buffer that Clang fills for vprintf, which reads a plain double from it.
bool isPrintfBuffer(const Type *type) {
  return type->isStructTy() && cast<StructType>(type)->hasName() &&
         type->getStructName().starts_with("printf_args");
}

bool computes(const Instruction &instruction) {
  return isa<BinaryOperator, UnaryOperator, CmpInst, CastInst, IntrinsicInst>(instruction);
}

class Retyper final : public ValueMapTypeRemapper, public ValueMaterializer {
public:
  explicit Retyper(LLVMContext &context)
      : real_(Type::getDoubleTy(context)), padded_(FixedVectorType::get(real_, 2)) {}

  Type *remapType(Type *type) override {
    if (type->getNumContainedTypes() == 0)
      return type->isX86_FP80Ty() ? padded_ : type;
    if (Type *known = types_.lookup(type))
      return known;
    SmallVector<Type *> parts;
    for (Type *part : type->subtypes())
      parts.push_back(part->isX86_FP80Ty() && isPrintfBuffer(type) ? real_ : remapType(part));
    Type *result = equal(parts, type->subtypes()) ? type : withParts(*type, parts);
    return types_[type] = result;
  }

  Value *materialize(Value *value) override {
    auto *number = dyn_cast<ConstantFP>(value);
    if (!number || !isLongDouble(number))
      return nullptr;
    return ConstantVector::get(
        {ConstantFP::get(real_, rounded(number->getValueAPF())), ConstantFP::getZero(real_)});
  }

  bool changes(Type *type) { return remapType(type) != type; }

  bool changes(Instruction &instruction) {
    const auto *slot = dyn_cast<AllocaInst>(&instruction);
    const auto *address = dyn_cast<GetElementPtrInst>(&instruction);
    return changes(instruction.getType()) || (slot && changes(slot->getAllocatedType())) ||
           (address && changes(address->getSourceElementType())) ||
           any_of(instruction.operand_values(), [&](Value *operand) { return changes(operand->getType()); });
  }

private:
  static APFloat rounded(APFloat number) {
    bool inexact = false;
    number.convert(APFloat::IEEEdouble(), APFloat::rmNearestTiesToEven, &inexact);
    return number;
  }

  static Type *withParts(Type &type, ArrayRef<Type *> parts) {
    if (const auto *function = dyn_cast<FunctionType>(&type))
      return FunctionType::get(parts.front(), parts.drop_front(), function->isVarArg());
    if (const auto *record = dyn_cast<StructType>(&type))
      return record->isLiteral() ? StructType::get(type.getContext(), parts, record->isPacked())
                                 : StructType::create(parts, record->getName(), record->isPacked());
    return ArrayType::get(parts.front(), type.getArrayNumElements());
  }

  Type *real_, *padded_;
  DenseMap<Type *, Type *> types_;
};

/// The same operation on doubles.
Value *computeInDouble(IRBuilder<> &builder, Instruction &operation) {
  Type *real = builder.getDoubleTy();
  const auto narrow = [&](Type *type) { return type->isX86_FP80Ty() ? real : type; };
  SmallVector<Value *> operands;
  for (Value *operand : operation.operand_values())
    operands.push_back(isLongDouble(operand) ? builder.CreateFPTrunc(operand, real) : operand);
  Type *type = narrow(operation.getType());
  if (const auto *call = dyn_cast<IntrinsicInst>(&operation)) {
    if (const auto *pair = dyn_cast<StructType>(type))
      type = StructType::get(narrow(pair->getElementType(0)), narrow(pair->getElementType(1)));
    return builder.CreateIntrinsic(type, call->getIntrinsicID(), ArrayRef(operands).drop_back());
  }
  if (isa<FPExtInst, FPTruncInst>(operation))
    return builder.CreateFPCast(operands[0], type);
  // Clang takes the bits only to test the sign.
  if (isa<BitCastInst>(operation))
    return builder.CreateSExt(builder.CreateBitCast(operands[0], builder.getInt64Ty()), type);
  Instruction *copy = builder.Insert(operation.clone());
  copy->mutateType(type);
  for (const auto [index, operand] : enumerate(operands))
    copy->setOperand(index, operand);
  return copy;
}

Value *widen(IRBuilder<> &builder, Value *value, Type *type) {
  if (!type->isStructTy())
    return value->getType() == type ? value : builder.CreateFPExt(value, type);
  Value *pair = PoisonValue::get(type);
  for (const unsigned index : {0, 1})
    pair = builder.CreateInsertValue(
        pair, widen(builder, builder.CreateExtractValue(value, index), type->getStructElementType(index)),
        index);
  return pair;
}

/// Leaves no operation on an x86_fp80 but conversions to and from double.
void narrowOperations(ArrayRef<Instruction *> instructions) {
  for (Instruction *instruction : instructions) {
    IRBuilder<> builder(instruction);
    if (computes(*instruction)) {
      instruction->replaceAllUsesWith(
          widen(builder, computeInDouble(builder, *instruction), instruction->getType()));
      instruction->eraseFromParent();
    } else if (auto *store = dyn_cast<StoreInst>(instruction)) {
      if (const auto *field = dyn_cast<GEPOperator>(store->getPointerOperand());
          field && isPrintfBuffer(field->getSourceElementType())) {
        store->setOperand(0, builder.CreateFPTrunc(store->getValueOperand(), builder.getDoubleTy()));
        store->setAlignment(Align(sizeof(double)));
      }
    }
  }
}

/// Turns the conversions to and from double, once their types have changed, into adding and removing the
/// padding.
void padConversions(Function &function) {
  for (Instruction &conversion : make_early_inc_range(instructions(function))) {
    if (!isa<FPExtInst, FPTruncInst>(conversion))
      continue;
    Value *operand = conversion.getOperand(0);
    Type *type = conversion.getType();
    if (operand->getType()->isVectorTy() == type->isVectorTy())
      continue;
    IRBuilder<> builder(&conversion);
    conversion.replaceAllUsesWith(
        type->isVectorTy() ? builder.CreateInsertElement(Constant::getNullValue(type), operand, uint64_t{0})
                           : builder.CreateExtractElement(operand, uint64_t{0}));
    conversion.eraseFromParent();
  }
}

/// Gives each address the type of the field that it selects. The mapper takes every long double for a padded
/// one, which those in printf's buffer are not.
void retypeAddresses(Function &function) {
  for (Instruction &instruction : instructions(function))
    if (auto *address = dyn_cast<GetElementPtrInst>(&instruction))
      address->setResultElementType(GetElementPtrInst::getIndexedType(
          address->getSourceElementType(), SmallVector<Value *>(address->indices())));
}

void retypeSignature(Function &function, Retyper &retyper) {
  for (Argument &parameter : function.args())
    for (const Attribute attribute : function.getAttributes().getParamAttrs(parameter.getArgNo()))
      if (attribute.isTypeAttribute())
        parameter.addAttr(Attribute::get(function.getContext(), attribute.getKindAsEnum(),
                                         retyper.remapType(attribute.getValueAsType())));
  if (!retyper.changes(function.getFunctionType()))
    return;
  if (!function.isIntrinsic()) {
    Function *successor = Function::Create(cast<FunctionType>(retyper.remapType(function.getFunctionType())),
                                           function.getLinkage(), "", function.getParent());
    successor->copyAttributesFrom(&function);
    successor->copyMetadata(&function, 0);
    successor->setComdat(function.getComdat());
    successor->takeName(&function);
    successor->splice(successor->end(), &function);
    for (auto [old, parameter] : zip(function.args(), successor->args()))
      old.replaceAllUsesWith(&parameter);
    function.replaceAllUsesWith(successor);
  }
  function.eraseFromParent();
}

} // namespace

void lowerLongDouble(Module &device) {
  Retyper retyper(device.getContext());
  SmallVector<Instruction *> affected;
  for (Function &function : device)
    for (Instruction &instruction : instructions(function)) {
      const auto isQuad = [](const Value *value) { return value->getType()->isFP128Ty(); };
      if (computes(instruction) && (isQuad(&instruction) || any_of(instruction.operand_values(), isQuad)))
        return reportError(instruction, "__float128 is not supported in device code; use double in " +
                                            demangle(function.getName()));
      if (retyper.changes(instruction))
        affected.push_back(&instruction);
    }
  if (affected.empty() &&
      none_of(device.getIdentifiedStructTypes(), [&](Type *type) { return retyper.changes(type); }) &&
      none_of(device.global_values(),
              [&](GlobalValue &value) { return retyper.changes(value.getValueType()); }))
    return;
  narrowOperations(affected);
  ValueToValueMapTy values;
  ValueMapper mapper(values, RF_IgnoreMissingLocals | RF_NoModuleLevelChanges, &retyper, &retyper);
  for (GlobalVariable &variable : device.globals())
    if (variable.hasInitializer())
      variable.replaceInitializer(mapper.mapConstant(*variable.getInitializer()));
  for (Function &function : device) {
    mapper.remapFunction(function);
    padConversions(function);
    retypeAddresses(function);
  }
  for (Function &function : make_early_inc_range(device))
    retypeSignature(function, retyper);
}

} // namespace hone::dialect
