// Before:  %o = call nonnull @operator_new(16)    After:  %o = call @malloc(16) "hone-new-class"="Circle"
//          call @Circle::Circle(%o)                       if (%o) call @Circle::Circle(%o)
//          assume(type.test(%vtable, "Shape"))
//          call (load %vtable + 8)(%p)                    call (load %vtable + 8)(%p)
//                                                             "hone-static-class"="Shape" "hone-slot"="8"
//
// This reads Clang's output before any pass has changed its patterns. The calls are made direct only once
// the arithmetic is sealed, so that no choice of --hone-virtual changes a bit of any result.

#include "compiler/ir/virtual_marks.h"
#include "compiler/virtual_calls/virtual_calls.h"

#include <llvm/ADT/StringSet.h>
#include <llvm/Analysis/TypeMetadataUtils.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include <map>

using namespace llvm;

namespace hone::virtual_calls {
namespace {

SmallVector<CallInst *> callsTo(Module &module, std::initializer_list<StringRef> names) {
  SmallVector<CallInst *> calls;
  for (const StringRef name : names)
    if (Function *function = module.getFunction(name))
      for (User *user : function->users())
        if (auto *call = dyn_cast<CallInst>(user); call && call->getCalledFunction() == function)
          calls.push_back(call);
  return calls;
}

/// The loads of vtable pointers that find a virtual base or adjust `this`. Anything else that has this form
/// comes through the translation unchanged.
void collectOffsetReads(Module &module, SmallPtrSetImpl<LoadInst *> &vtablePointers) {
  using namespace PatternMatch;
  for (Function &function : module)
    for (Instruction &instruction : instructions(function)) {
      Value *base = nullptr;
      if (instruction.getType()->isIntegerTy(64) &&
          match(&instruction, m_Load(m_GEP(m_Value(base), m_Negative()))) && isa<LoadInst>(base) &&
          base->getType() == PointerType::getUnqual(module.getContext()))
        vtablePointers.insert(cast<LoadInst>(base));
    }
}

/// Whether a copy is taken for an assignment of a struct, which keeps an object's class. Clang gives that the
/// same form as __builtin_memcpy. It counts as one if it goes to an element, a member or a result, or is
/// aligned to 2 or 4.
bool isAssignment(const MemTransferInst &copy) {
  const auto *part = dyn_cast<GEPOperator>(copy.getRawDest());
  return (part && part->getResultElementType()->isStructTy()) || isa<Argument>(copy.getRawDest()) ||
         is_contained({2U, 4U}, copy.getDestAlign().valueOrOne().value());
}

bool mayCopyObjectToHeap(const Instruction &instruction) {
  constexpr StringLiteral memcpyName = "_ZL6memcpyPvPKvm";
  const auto *copy = dyn_cast<CallInst>(&instruction);
  if (!copy || copy->getFunction()->getName() == memcpyName)
    return false;
  const auto *builtin = dyn_cast<MemTransferInst>(copy);
  if (builtin ? isAssignment(*builtin) : copy->getCalledOperand()->getName() != memcpyName)
    return false;
  const auto *size = dyn_cast<ConstantInt>(copy->getArgOperand(2));
  return (!size || size->getZExtValue() >= sizeof(void *)) &&
         !isa<AllocaInst, GlobalVariable>(getUnderlyingObject(copy->getArgOperand(0)));
}

class VirtualCodeMarker {
public:
  VirtualCodeMarker(Module &module, StringRef unit)
      : module_(module), context_(module.getContext()), unit_(unit) {}

  void run() {
    for (CallInst *test : callsTo(module_, {"llvm.type.test", "llvm.public.type.test"}))
      markCalls(*test);
    for (GlobalVariable *vtable : ir::vtablesOf(module_))
      markVtable(*vtable);
    // Clang keeps these for its own link.
    removeFromUsedLists(module_, [](Constant *entry) {
      const auto *variable = dyn_cast<GlobalVariable>(entry->stripPointerCasts());
      return variable && variable->hasAvailableExternallyLinkage() && variable->getName().starts_with("_ZTV");
    });
    for (CallInst *allocation :
         callsTo(module_, {"_Znwm", "_Znam", "_ZnwmSt11align_val_t", "_ZnamSt11align_val_t"}))
      allocation->removeRetAttr(Attribute::NonNull);
    for (CallInst *allocation : callsTo(module_, {"_Znwm", "_ZnwmRKSt9nothrow_t"}))
      markNew(*allocation);
    translateVtablePointers();
    if (any_of(module_,
               [](Function &function) { return any_of(instructions(function), mayCopyObjectToHeap); }))
      module_.getOrInsertNamedMetadata(ir::marks::copiesBytes)->addOperand(MDNode::get(context_, {}));
  }

private:
  /// The name of a class in the marks. Clang gives none to a class that other files cannot see.
  MDString *nameFor(Metadata *type) {
    if (auto *name = dyn_cast<MDString>(type))
      return name;
    const auto position = localTypes_.size();
    return localTypes_.try_emplace(type, MDString::get(context_, (unit_ + "." + Twine(position)).str()))
        .first->second;
  }

  void markCalls(CallInst &test) {
    SmallVector<DevirtCallSite> calls;
    SmallVector<CallInst *> assumptions;
    DominatorTree &dominators =
        dominators_.try_emplace(test.getFunction(), *test.getFunction()).first->second;
    findDevirtualizableCallsForTypeTest(calls, assumptions, &test, dominators);
    Metadata *type = cast<MetadataAsValue>(test.getArgOperand(1))->getMetadata();
    for (const DevirtCallSite &site : calls) {
      site.CB.addFnAttr(Attribute::get(context_, ir::marks::staticClass, nameFor(type)->getString()));
      site.CB.addFnAttr(Attribute::get(context_, ir::marks::slot, std::to_string(site.Offset)));
    }
    Value *vtable = test.getArgOperand(0);
    if (auto *slot = dyn_cast<GetElementPtrInst>(vtable)) {
      vtable = slot->getPointerOperand();
      markMemberCall(test);
    }
    if (auto *load = dyn_cast<LoadInst>(vtable))
      vtablePointers_.insert(load);
    for (CallInst *assumption : assumptions)
      assumption->eraseFromParent();
    test.replaceAllUsesWith(ConstantInt::getTrue(context_));
    test.eraseFromParent();
  }

  /// Marks the call through a pointer to a member that belongs to this test. Its callee is chosen just after
  /// the test's block, between the slot and the pointer's own value.
  void markMemberCall(CallInst &test) {
    if (BasicBlock *join = test.getParent()->getSingleSuccessor())
      for (PHINode &callee : join->phis())
        for (User *user : callee.users())
          if (auto *call = dyn_cast<CallInst>(user); call && call->getCalledOperand() == &callee)
            call->addFnAttr(Attribute::get(context_, ir::marks::memberCall));
  }

  std::string nameInProgram(StringRef className, const GlobalValue &member) const {
    return (member.hasLocalLinkage() ? className + " in " + unit_ : className).str();
  }

  void markVtable(GlobalVariable &vtable) {
    SmallVector<MDNode *> types;
    vtable.getMetadata(LLVMContext::MD_type, types);
    vtable.eraseMetadata(LLVMContext::MD_type);
    vtable.eraseMetadata(LLVMContext::MD_vcall_visibility);
    const std::string description = demangle(vtable.getName());
    StringRef className = description;
    className.consume_front("vtable for ");
    const std::string name = nameInProgram(className, vtable);
    classes_.insert(name);
    if (types.empty())
      return;

    // A vtable has an array for each address point, which is the lowest offset in it that has a type.
    const StructLayout &arrays =
        *module_.getDataLayout().getStructLayout(cast<StructType>(vtable.getValueType()));
    std::map<unsigned, uint64_t> addressPoints;
    for (const MDNode *entry : types) {
      const uint64_t offset = mdconst::extract<ConstantInt>(entry->getOperand(0))->getZExtValue();
      uint64_t &point =
          addressPoints.try_emplace(arrays.getElementContainingOffset(offset - 1), offset).first->second;
      point = std::min(point, offset);
      // The others stand for pointers to members, or for classes that no call is made through.
      Metadata *type = entry->getOperand(1);
      if (isa<MDString>(type) ? !cast<MDString>(type)->getString().ends_with(".virtual")
                              : localTypes_.contains(type))
        vtable.addTypeMetadata(offset, nameFor(type));
    }
    for (const auto &[array, point] : addressPoints)
      vtable.addTypeMetadata(point, MDString::get(context_, ir::marks::anyClass));
    Constant *first = ConstantInt::get(Type::getInt64Ty(context_), addressPoints.begin()->second);
    vtable.setMetadata(ir::marks::vtable, MDNode::get(context_, {MDString::get(context_, name),
                                                                 ConstantAsMetadata::get(first)}));
  }

  void markNew(CallInst &allocation) {
    // Anything but the inline function of Clang's header is the program's own.
    if (!allocation.hasFnAttr(Attribute::Builtin) ||
        !allocation.getCalledFunction()->hasLinkOnceODRLinkage() ||
        !isa<ConstantInt>(allocation.getArgOperand(0)))
      return;
    SmallVector<CallInst *> initializers;
    std::string name;
    for (User *user : allocation.users()) {
      auto *call = dyn_cast<CallInst>(user);
      const Function *callee = call ? call->getCalledFunction() : nullptr;
      if (!callee || call->getArgOperand(0) != &allocation)
        continue;
      if (isa<MemIntrinsic>(call))
        initializers.push_back(call);
      // A temporary that is made from the new pointer has that as its second argument.
      if (const std::string made = ir::classMadeBy(*callee); !made.empty() && call->use_empty()) {
        name = nameInProgram(made, *callee);
        if (!callee->isDeclaration() && !classes_.contains(name))
          return;
        initializers.push_back(call);
      }
    }
    if (name.empty())
      return;

    IRBuilder<> builder(&allocation);
    CallInst *object =
        builder.CreateCall(module_.getOrInsertFunction("malloc", builder.getPtrTy(), builder.getInt64Ty()),
                           allocation.getArgOperand(0));
    object->addRetAttr(Attribute::NoAlias);
    object->addFnAttr(Attribute::get(context_, ir::marks::newClass, name));
    allocation.replaceAllUsesWith(object);
    allocation.eraseFromParent();
    for (CallInst *initializer : initializers) {
      builder.SetInsertPoint(initializer);
      Instruction *end = SplitBlockAndInsertIfThen(builder.CreateIsNotNull(object), initializer, false);
      initializer->moveBefore(end->getIterator());
    }
  }

  void translateVtablePointers() {
    Function *translate = module_.getFunction(ir::marks::deviceVtable);
    if (!translate)
      return;
    collectOffsetReads(module_, vtablePointers_);
    for (LoadInst *load : vtablePointers_) {
      IRBuilder<> builder(load->getNextNode());
      builder.SetCurrentDebugLocation(load->getDebugLoc());
      Value *translated = builder.CreateCall(translate, load);
      load->replaceUsesWithIf(translated, [&](const Use &use) { return use.getUser() != translated; });
    }
  }

  Module &module_;
  LLVMContext &context_;
  StringRef unit_;
  std::map<Function *, DominatorTree> dominators_;
  DenseMap<Metadata *, MDString *> localTypes_;
  StringSet<> classes_;
  SmallPtrSet<LoadInst *, 16> vtablePointers_;
};

} // namespace

void markVirtualCode(Module &module, StringRef unit) { VirtualCodeMarker(module, unit).run(); }

} // namespace hone::virtual_calls
