#include "compiler/virtual_calls/class_table.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include <bit>

using namespace llvm;

namespace hone::virtual_calls {
namespace {

constexpr StringLiteral tableName = "__hone_vtables", strideName = "hone.stride", testName = "hone.type",
                        foreignTypeName = "__hone_foreign_type";

} // namespace

std::optional<ClassTable> ClassTable::of(Module &module) {
  GlobalVariable *variable = module.getNamedGlobal(tableName);
  const MDNode *stride = variable ? variable->getMetadata(strideName) : nullptr;
  if (!stride)
    return std::nullopt;
  return ClassTable(*variable, mdconst::extract<ConstantInt>(stride->getOperand(0))->getZExtValue());
}

ClassTable ClassTable::create(Module &module, Constant *contents, uint64_t stride) {
  assert(std::has_single_bit(stride) && "a type is computed by rotating an offset");
  // External, so that no pass takes it apart, drops it or lets a variant copy it.
  auto *variable = new GlobalVariable(module, contents->getType(), /*isConstant=*/true,
                                      GlobalValue::ExternalLinkage, contents, tableName);
  variable->setAlignment(Align(8));
  IRBuilder<> types(module.getContext());
  variable->setMetadata(strideName,
                        MDNode::get(module.getContext(), ConstantAsMetadata::get(types.getInt64(stride))));
  return {*variable, stride};
}

uint32_t ClassTable::typeAt(uint64_t offset) const {
  return std::rotr(static_cast<uint32_t>(offset), std::countr_zero(stride_));
}

std::optional<uint64_t> ClassTable::offsetOf(const Value &vtablePointer) const {
  APInt offset(64, 0);
  if (!vtablePointer.getType()->isPointerTy() || !isa<Constant>(vtablePointer) ||
      vtablePointer.stripAndAccumulateConstantOffsets(variable_->getDataLayout(), offset,
                                                      /*AllowNonInbounds=*/true) != variable_)
    return std::nullopt;
  return offset.getZExtValue();
}

Value *ClassTable::computeOffset(IRBuilderBase &builder, Value *vtablePointer) const {
  if (const auto offset = offsetOf(*vtablePointer))
    return builder.getInt32(*offset);
  const auto lowHalf = [&](Value *address) {
    return builder.CreateTrunc(builder.CreateBitOrPointerCast(address, builder.getInt64Ty()),
                               builder.getInt32Ty());
  };
  return builder.CreateSub(lowHalf(vtablePointer), lowHalf(variable_));
}

Value *ClassTable::computeType(IRBuilderBase &builder, Value *vtablePointer) const {
  Value *offset = computeOffset(builder, vtablePointer);
  return builder.CreateIntrinsic(Intrinsic::fshr, offset->getType(),
                                 {offset, offset, builder.getInt32(std::countr_zero(stride_))});
}

Value *ClassTable::computeIsForeign(IRBuilderBase &builder, Value *vtablePointer) const {
  const uint64_t bytes = variable_->getDataLayout().getTypeAllocSize(variable_->getValueType());
  return builder.CreateICmpUGE(computeOffset(builder, vtablePointer), builder.getInt32(bytes));
}

void ClassTable::defineForeignTypes(ArrayRef<uint64_t> addressPoints) const {
  LLVMContext &context = variable_->getContext();
  IRBuilder<> builder(context);
  Function *lookup = Function::Create(FunctionType::get(builder.getInt32Ty(), builder.getInt64Ty(), false),
                                      GlobalValue::InternalLinkage, foreignTypeName, variable_->getParent());
  // A vtable never changes.
  lookup->setDoesNotAccessMemory();
  for (const auto kind : {Attribute::Cold, Attribute::NoInline, Attribute::NoUnwind, Attribute::WillReturn})
    lookup->addFnAttr(kind);
  const auto returning = [&](uint32_t type) {
    auto *block = BasicBlock::Create(context, "", lookup);
    IRBuilder<>(block).CreateRet(builder.getInt32(type));
    return block;
  };
  builder.SetInsertPoint(BasicBlock::Create(context, "", lookup));
  Value *place =
      builder.CreateIntToPtr(builder.CreateSub(lookup->getArg(0), builder.getInt64(8)), builder.getPtrTy());
  SwitchInst *choice = builder.CreateSwitch(builder.CreateLoad(builder.getInt64Ty(), place), returning(0));
  for (const uint64_t point : addressPoints) {
    const Constant *identity = variable_->getInitializer()->getAggregateElement(point / 8 - 1);
    choice->addCase(cast<ConstantInt>(identity->getOperand(0)), returning(typeAt(point)));
  }
}

Value *ClassTable::computeClass(IRBuilderBase &builder, Value *vtablePointer) const {
  return builder.CreateLShr(
      builder.CreateAdd(computeOffset(builder, vtablePointer), builder.getInt32(stride_ / 2)),
      std::countr_zero(stride_));
}

Value *TypeTest::create(IRBuilderBase &builder, Value *vtablePointer, Classes candidates,
                        uint64_t objectBytes) {
  Module &module = *builder.GetInsertBlock()->getModule();
  assert(module.getFunction(foreignTypeName) && "defineForeignTypes must come first");
  FunctionCallee test =
      module.getOrInsertFunction(testName, builder.getInt32Ty(), builder.getPtrTy(), builder.getInt64Ty(),
                                 builder.getInt64Ty(), builder.getPtrTy());
  auto *function = cast<Function>(test.getCallee());
  // It is not speculatable, as it may read through the vtable pointer.
  function->setDoesNotAccessMemory();
  for (const auto kind : {Attribute::NoUnwind, Attribute::WillReturn, Attribute::NoSync,
                          Attribute::NoCallback, Attribute::NoFree})
    function->addFnAttr(kind);
  return builder.CreateCall(test, {vtablePointer, builder.getInt64(candidates.to_ullong()),
                                   builder.getInt64(objectBytes), module.getFunction(foreignTypeName)});
}

std::optional<TypeTest> TypeTest::match(Value *value) {
  auto *call = dyn_cast<CallInst>(value);
  if (!call || !call->getCalledFunction() || call->getCalledFunction()->getName() != testName)
    return std::nullopt;
  return TypeTest(call);
}

std::vector<TypeTest> TypeTest::allIn(Function &function) {
  std::vector<TypeTest> tests;
  for (Instruction &instruction : instructions(function))
    if (const auto test = match(&instruction))
      tests.push_back(*test);
  return tests;
}

uint64_t TypeTest::constantAt(unsigned position) const {
  // LLVM may have merged two tests into one.
  const auto *constant = dyn_cast<ConstantInt>(call_->getArgOperand(position));
  return constant ? constant->getZExtValue() : 0;
}

void TypeTest::replaceBy(Value *type) const {
  call_->replaceAllUsesWith(type);
  call_->eraseFromParent();
}

SmallVector<CallInst *> allocationsWith(Module &module, StringRef attribute) {
  SmallVector<CallInst *> calls;
  if (Function *allocate = module.getFunction("malloc"))
    for (User *user : allocate->users())
      if (auto *call = dyn_cast<CallInst>(user); call && call->hasFnAttr(attribute))
        calls.push_back(call);
  return calls;
}

uint64_t numberInAttribute(const CallBase &call, StringRef attribute) {
  return std::stoull(call.getFnAttr(attribute).getValueAsString().str());
}

} // namespace hone::virtual_calls
