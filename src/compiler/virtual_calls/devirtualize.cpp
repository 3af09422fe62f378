// Before:  call (load (load %p) + 8)(%p)        After:  switch (hone.type (load %p)) {
//                                                       case 1: call @Circle::area(%p)
//                                                       case 2, 3: call @Polygon::area(%p)
//                                                       default: call @__hone_dispatch(%p) }
//
// The cases are the address points in the class table that serve the call's static class. So bases at an
// offset, virtual bases and objects under construction need no rules of their own. After a cast the object
// may have any other class, and nvcc's call follows its vtable pointer. So the default goes to a function
// that has a case for every address point with a fitting function in that slot, or traps if there are no
// others. Where all have one function there is no test.
//
// A call through a pointer to a member compares the callee with each function that it could be. If nothing
// calls through the slots any more they get numbers in place of the functions, and unused functions go.

#include "compiler/analysis/memory_accesses.h"
#include "compiler/ir/parameter_fields.h"
#include "compiler/ir/remarks.h"
#include "compiler/ir/virtual_marks.h"
#include "compiler/virtual_calls/class_table.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PassManager.h>
#include <llvm/Transforms/Utils/CallPromotionUtils.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace hone::virtual_calls {
namespace {

/// The types for which each function is called.
using Cases = MapVector<Function *, SmallVector<uint32_t>>;

bool isTrap(const Function &function) {
  return is_contained({"__cxa_pure_virtual", "__cxa_deleted_virtual"}, function.getName());
}

void makeDirect(CallInst &call, Function &callee) {
  call.setCalledFunction(&callee);
  call.setCallingConv(callee.getCallingConv());
  call.setMetadata(LLVMContext::MD_callees, nullptr);
  for (const Argument &parameter : callee.args())
    for (const auto kind : {Attribute::ByVal, Attribute::Alignment})
      if (parameter.hasByValAttr() && parameter.hasAttribute(kind))
        call.addParamAttr(parameter.getArgNo(), parameter.getAttribute(kind));
  for (const StringRef mark : {ir::marks::staticClass, ir::marks::slot, ir::marks::memberCall})
    call.removeFnAttr(mark);
  call.addFnAttr(Attribute::get(call.getContext(), ClassTable::methodCall));
}

/// The calls that have become direct, for `hone explain`.
using CallRemarks = SmallVector<std::pair<const Function *, protocol::Remark>>;

void addRemark(CallRemarks &remarks, const CallInst &call, ArrayRef<Function *> callees) {
  constexpr size_t maxNames = 4;
  if (!ir::isExplained(*call.getModule()))
    return;
  std::string text = callees.size() == 1 ? "calls directly: " : "chooses among direct calls: ";
  ListSeparator comma;
  for (const Function *callee : callees.take_front(maxNames)) {
    const std::string name = demangle(callee->getName());
    text += StringRef(comma).str() + name.substr(0, name.rfind('('));
  }
  if (callees.size() > maxNames)
    text += " and " + std::to_string(callees.size() - maxNames) + " more";
  remarks.emplace_back(call.getFunction(), protocol::Remark{text, ir::lineOf(call)});
}

void attachToKernels(Module &module, const CallRemarks &remarks) {
  for (Function &kernel : make_filter_range(module, ir::isKernel))
    for (const Function *function : analysis::reachableFunctions(kernel))
      for (const auto &[caller, remark] : remarks)
        if (caller == function)
          ir::attachRemark(kernel, remark);
}

void emitTrap(IRBuilderBase &builder) {
  builder.CreateIntrinsic(Intrinsic::trap, {});
  builder.CreateUnreachable();
}

unsigned positionOfThis(const CallInst &call) { return call.paramHasAttr(0, Attribute::StructRet); }

/// Whether the call passes its arguments as the callee takes them. The types alone do not tell, as a struct
/// by value, a reference and a place for the result are all pointers.
bool hasSameSignature(const Function &callee, const CallInst &call) {
  const auto bytesOf = [&](Type *copied) -> uint64_t {
    return copied ? call.getDataLayout().getTypeAllocSize(copied).getFixedValue() : 0;
  };
  return callee.getFunctionType() == call.getFunctionType() &&
         all_of(callee.args(), [&](const Argument &parameter) {
           const unsigned position = parameter.getArgNo();
           return bytesOf(parameter.getParamByValType()) == bytesOf(call.getParamByValType(position)) &&
                  parameter.hasStructRetAttr() == call.paramHasAttr(position, Attribute::StructRet);
         });
}

/// The bytes that every object has for which one of the functions is called.
uint64_t commonBytes(const CallInst &call, const Cases &cases) {
  uint64_t bytes = UINT64_MAX;
  for (const Function *callee : cases.keys())
    bytes = std::min(bytes, callee->getParamDereferenceableBytes(positionOfThis(call)));
  return bytes;
}

class Devirtualizer {
public:
  Devirtualizer(Module &module, const ClassTable &table) : module_(module), table_(table) {
    SmallVector<MDNode *> nodes;
    table.variable().getMetadata(LLVMContext::MD_type, nodes);
    for (const MDNode *node : nodes)
      addressPoints_[cast<MDString>(node->getOperand(1))->getString()].push_back(
          mdconst::extract<ConstantInt>(node->getOperand(0))->getZExtValue());
    if (ir::virtualOptionsOf(module).mode >= protocol::VirtualMode::Coal)
      for (const CallInst *allocation : allocationsWith(module, ClassTable::packedClass))
        if (!allocation->hasFnAttr(ClassTable::repeatsBase))
          knownByAddress_.insert(numberInAttribute(*allocation, ClassTable::packedClass));
  }

  /// Turns a virtual call into direct ones. Returns false if this module has no function for it.
  bool rewrite(CallInst &call, CallRemarks &remarks) {
    Cases cases;
    TypeTest::Classes candidates;
    const auto expected = addressPoints_.lookup(call.getFnAttr(ir::marks::staticClass).getValueAsString());
    for (const uint64_t point : expected) {
      Function *callee = calleeAt(point, call);
      if (!callee)
        continue;
      if (!hasSameSignature(*callee, call))
        return false;
      cases[callee].push_back(table_.typeAt(point));
      if (const uint32_t number = table_.classAt(point); knownByAddress_.contains(number)) {
        candidates.set(number % candidates.size());
        // An address gives only the class, whichever of its bases it points at.
        if (number != table_.typeAt(point))
          cases[callee].push_back(number);
      }
    }
    if (cases.empty())
      return false;
    addRemark(remarks, call, to_vector(cases.keys()));

    Cases possible;
    bool hasOtherClasses = false;
    for (const uint64_t point : addressPoints_.lookup(ir::marks::anyClass))
      if (Function *callee = calleeAt(point, call); callee && hasSameSignature(*callee, call)) {
        possible[callee].push_back(table_.typeAt(point));
        hasOtherClasses |= !is_contained(expected, point);
      }
    if (possible.size() == 1)
      makeDirect(call, *cases.front().first);
    else
      emitSwitch(call, cases, hasOtherClasses ? &dispatcherFor(call, possible) : nullptr, candidates,
                 commonBytes(call, possible));
    return true;
  }

private:
  /// The function in the call's slot at this address point; null if there is none, or it only traps.
  Function *calleeAt(uint64_t addressPoint, const CallInst &call) const {
    auto *callee = dyn_cast_or_null<Function>(table_.variable().getInitializer()->getAggregateElement(
        (addressPoint + numberInAttribute(call, ir::marks::slot)) / sizeof(uint64_t)));
    return callee && !isTrap(*callee) ? callee : nullptr;
  }

  /// A function that makes the call for an object of any class. Calls of one slot and signature share it.
  Function &dispatcherFor(const CallInst &call, const Cases &cases) {
    LLVMContext &context = call.getContext();
    Function &model = *cases.front().first;
    // What a static class promises of its objects does not hold here, so only the calling convention is kept.
    AttributeList convention;
    for (unsigned position = 0; position < call.arg_size(); ++position)
      for (const auto kind : {Attribute::ByVal, Attribute::StructRet})
        if (const Attribute passing = call.getParamAttr(position, kind); passing.isValid()) {
          AttrBuilder attributes(context);
          attributes.addAttribute(passing).addAlignmentAttr(call.getParamAlign(position));
          convention = convention.addParamAttributes(context, position, attributes);
        }
    Function *&dispatcher =
        dispatchers_[{numberInAttribute(call, ir::marks::slot), call.getFunctionType(), convention}];
    if (dispatcher)
      return *dispatcher;
    dispatcher =
        Function::Create(call.getFunctionType(), GlobalValue::InternalLinkage, "__hone_dispatch", module_);
    dispatcher->setAttributes(convention);
    for (const Attribute &attribute : model.getAttributes().getFnAttrs())
      if (attribute.isStringAttribute())
        dispatcher->addFnAttr(attribute);
    for (const auto kind : {Attribute::Cold, Attribute::NoInline, Attribute::Convergent, Attribute::NoUnwind})
      dispatcher->addFnAttr(kind);
    dispatcher->addFnAttr(ClassTable::dispatcher);

    IRBuilder<> builder(BasicBlock::Create(context, "", dispatcher));
    CallInst *inner =
        builder.CreateCall(&model, SmallVector<Value *>(make_pointer_range(dispatcher->args())));
    inner->setAttributes(convention);
    builder.CreateRet(inner->getType()->isVoidTy() ? nullptr : inner);
    emitSwitch(*inner, cases, nullptr, {}, commonBytes(call, cases));
    return *dispatcher;
  }

  /// Replaces the call by a switch over the cases. Other types go to `otherwise`, or trap if that is null.
  void emitSwitch(CallInst &call, const Cases &cases, Function *otherwise, TypeTest::Classes candidates,
                  uint64_t objectBytes) const {
    BasicBlock *head = call.getParent(), *join = head->splitBasicBlock(&call);
    head->getTerminator()->eraseFromParent();
    IRBuilder<> builder(&call);
    PHINode *result = call.use_empty() ? nullptr : builder.CreatePHI(call.getType(), cases.size());
    const auto makeArm = [&](Function *callee) {
      auto *arm = BasicBlock::Create(call.getContext(), "", head->getParent(), join);
      builder.SetInsertPoint(arm);
      if (!callee) {
        emitTrap(builder);
        return arm;
      }
      CallInst *direct = builder.Insert(cast<CallInst>(call.clone()));
      makeDirect(*direct, *callee);
      if (callee == otherwise)
        direct->setAttributes(otherwise->getAttributes()
                                  .removeFnAttributes(call.getContext())
                                  .addFnAttribute(call.getContext(), ClassTable::methodCall));
      builder.CreateBr(join);
      if (result)
        result->addIncoming(direct, arm);
      return arm;
    };

    builder.SetInsertPoint(head);
    Value *vtablePointer = builder.CreateLoad(builder.getPtrTy(), call.getArgOperand(positionOfThis(call)));
    if (Function *translate = module_.getFunction(ir::marks::deviceVtable))
      vtablePointer = builder.CreateCall(translate, vtablePointer);
    SwitchInst *choice =
        builder.CreateSwitch(TypeTest::create(builder, vtablePointer, candidates, objectBytes), join);
    choice->setDefaultDest(makeArm(otherwise));
    for (const auto &[callee, types] : cases) {
      BasicBlock *arm = makeArm(callee);
      for (const uint32_t type : types)
        choice->addCase(builder.getInt32(type), arm);
    }
    if (result)
      call.replaceAllUsesWith(result);
    call.eraseFromParent();
  }

  Module &module_;
  const ClassTable &table_;
  StringMap<SmallVector<uint64_t>> addressPoints_;
  DenseSet<uint32_t> knownByAddress_;
  DenseMap<std::tuple<uint64_t, FunctionType *, AttributeList>, Function *> dispatchers_;
};

void rewriteMemberCall(CallInst &call, CallRemarks &remarks) {
  constexpr size_t maxCallees = 32;
  SmallVector<Function *> callees;
  for (Function &function : *call.getModule())
    if (hasSameSignature(function, call) && function.hasAddressTaken() &&
        function.getCallingConv() == call.getCallingConv())
      callees.push_back(&function);
  if (callees.empty() || callees.size() > maxCallees)
    return;
  addRemark(remarks, call, callees);
  for (Function *callee : callees)
    makeDirect(cast<CallInst>(versionCallSite(call, callee, nullptr)), *callee);
  IRBuilder<>(&call).CreateIntrinsic(Intrinsic::trap, {});
  changeToUnreachable(&call);
}

/// Replaces each function in the table by a number. A program may still compare slots, to learn whether two
/// classes have the same method.
void numberSlots(GlobalVariable &table) {
  SmallVector<Constant *> slots;
  DenseMap<Constant *, uint64_t> numbers;
  IRBuilder<> types(table.getContext());
  for (unsigned place = 0; Constant *slot = table.getInitializer()->getAggregateElement(place); ++place) {
    if (isa<Function>(slot))
      slot = ConstantExpr::getIntToPtr(
          types.getInt64(numbers.try_emplace(slot, numbers.size() + 1).first->second), slot->getType());
    slots.push_back(slot);
  }
  table.setInitializer(ConstantArray::get(cast<ArrayType>(table.getValueType()), slots));
}

} // namespace

bool devirtualize(Module &module, ModuleAnalysisManager &) {
  const std::optional<ClassTable> table = ClassTable::of(module);
  if (!table)
    return false;
  SmallVector<WeakVH> calls;
  for (Function &function : module)
    for (Instruction &instruction : instructions(function))
      if (const auto *call = dyn_cast<CallInst>(&instruction); call && call->isIndirectCall())
        calls.emplace_back(&instruction);

  Devirtualizer devirtualizer(module, *table);
  CallRemarks remarks;
  bool needsSlots = false;
  for (Value *value : calls)
    if (auto *call = cast_or_null<CallInst>(value); call && ir::isMarkedVirtual(*call)) {
      needsSlots |= !devirtualizer.rewrite(*call, remarks);
    } else if (call) {
      needsSlots = true;
      if (call->hasFnAttr(ir::marks::memberCall))
        rewriteMemberCall(*call, remarks);
    }
  if (!remarks.empty())
    attachToKernels(module, remarks);
  if (!needsSlots)
    numberSlots(table->variable());
  return true;
}

} // namespace hone::virtual_calls
