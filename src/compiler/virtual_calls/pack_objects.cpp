// Before:  %o = malloc(16) "hone-packed-class"="2"      After:  %o = __hone_new_object(class 2, 16 bytes)
//          free(%p)                                             __hone_free(%p)
//          %t = hone.type (load %p)                             %t = __hone_class_at(%p); if (none) the load
//          store @vtable.Other, %q                              __hone_note_class(%q, Other); store ...
//
// SharedOA, and on top of it COAL or TypePointer. An address is only a short cut to the vtable pointer, which
// every object still has, and which decides wherever the address says nothing: on the stack, in shared
// memory, in an array, in the program's own buffers.
//
// The address must not give the wrong class either. A packed object can hold another class's vtable pointer:
// in a member, while it is made or destroyed, or after placement new. Each is put there by a store in this
// module. Where that is a store to a new object, the class is never taken from an address. Any other store
// checks its address as it runs, and invalidates the address's class if the two differ. Where the program
// calls memcpy on what may be a packed object, no class is taken from an address. But any plain store could
// copy a vtable pointer, so only the modes that a user names do so at all.

#include "compiler/analysis/thread_dependence.h"
#include "compiler/ir/virtual_marks.h"
#include "compiler/virtual_calls/object_store.h"
#include "objects/layout.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/PassManager.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <set>

using namespace llvm;

namespace hone::virtual_calls {
namespace {

uint32_t classOf(const CallBase &allocation) {
  return numberInAttribute(allocation, ClassTable::packedClass);
}

bool mayBePacked(const Value &object) {
  if (const auto *call = dyn_cast<CallInst>(&object); call && call->getCalledOperand()->getName() == "malloc")
    return call->hasFnAttr(ClassTable::packedClass);
  return !isa<AllocaInst, GlobalVariable>(object);
}

/// The stores of vtable pointers; nothing if one can reach memory in a way that cannot be followed.
std::optional<SmallVector<StoreInst *>> findVtableStores(GlobalVariable &table) {
  SetVector<Value *> pointers;
  pointers.insert(&table);
  SmallVector<StoreInst *> stores;
  for (size_t next = 0; next < pointers.size(); ++next)
    for (Use &use : pointers[next]->uses()) {
      User *user = use.getUser();
      auto *store = dyn_cast<StoreInst>(user);
      if (store && (use->getType()->isPointerTy() || use->getType()->isIntegerTy(64)))
        stores.push_back(store);
      else if (isa<GEPOperator, PtrToIntOperator, PHINode, SelectInst, FreezeInst, ConstantAggregate>(user))
        pointers.insert(user);
      else if (auto *holder = dyn_cast<GlobalVariable>(user);
               holder ? holder->getName().starts_with("_ZTT") && holder->isConstantUsed()
                      : !isa<LoadInst, ICmpInst>(user) && !TypeTest::match(user))
        return std::nullopt;
    }
  return stores;
}

/// The packed classes whose objects' addresses tell their type.
struct TypedClasses {
  std::set<uint32_t> classes;
  /// The stores that may put another class in a packed object.
  SmallVector<StoreInst *> retypingStores;

  TypedClasses() = default;
  TypedClasses(const ClassTable &table, ArrayRef<CallInst *> allocations) {
    const auto stores = findVtableStores(table.variable());
    if (!stores || table.variable().getParent()->getNamedMetadata(ir::marks::copiesBytes))
      return;
    for (const CallInst *allocation : allocations)
      if (!allocation->hasFnAttr(ClassTable::repeatsBase))
        classes.insert(classOf(*allocation));
    for (StoreInst *store : *stores) {
      const Value *object = getUnderlyingObject(store->getPointerOperand());
      const auto *allocation = dyn_cast<CallInst>(object);
      const auto offset = table.offsetOf(*store->getValueOperand());
      if (allocation && allocation->hasFnAttr(ClassTable::packedClass) && offset) {
        if (table.classAt(*offset) != classOf(*allocation))
          classes.erase(classOf(*allocation));
      } else if (mayBePacked(*object)) {
        retypingStores.push_back(store);
      }
    }
  }
};

/// The type tests in which the address can replace the load. One object for the whole warp is one sector
/// anyway.
SmallVector<TypeTest> findAddressLookups(Module &module, const TypedClasses &typed) {
  TypeTest::Classes typedSet;
  for (const uint32_t number : typed.classes)
    typedSet.set(number % typedSet.size());
  SmallVector<TypeTest> tests;
  for (Function &function : module)
    for (const TypeTest &test : TypeTest::allIn(function))
      if (const auto *load = dyn_cast<LoadInst>(test.vtablePointer());
          load && load->isSimple() && load->hasOneUse() && (test.candidates() & typedSet).any() &&
          mayBePacked(*getUnderlyingObject(load->getPointerOperand())) &&
          analysis::mayVaryByThread(load->getPointerOperand()))
        tests.push_back(test);
  return tests;
}

void lookUpByAddress(const TypeTest &test, const ObjectStore &store, bool mayBeMixed) {
  auto *load = cast<LoadInst>(test.vtablePointer());
  IRBuilder<> builder(load);
  Value *number = store.classAt(builder, load->getPointerOperand(), mayBeMixed);
  BasicBlock *head = load->getParent();
  Instruction *end =
      SplitBlockAndInsertIfThen(builder.CreateICmpUGT(number, builder.getInt32(objects::maxClasses)), load,
                                false, MDBuilder(load->getContext()).createUnlikelyBranchWeights());
  builder.SetInsertPoint(load);
  PHINode *type = builder.CreatePHI(builder.getInt32Ty(), 2);
  test.call().replaceAllUsesWith(type);
  load->moveBefore(end->getIterator());
  test.call().moveBefore(end->getIterator());
  type->addIncoming(number, head);
  type->addIncoming(&test.call(), end->getParent());
}

/// Puts a fence after each allocation that is not packed. Its block may lie where a chunk was, whose entry in
/// the table the L1 cache still has.
void fenceOtherAllocations(Module &module) {
  for (const StringRef name : {"malloc", "__cuda_syscall_aligned_malloc"})
    if (Function *allocate = module.getFunction(name))
      for (User *user : allocate->users())
        if (auto *call = dyn_cast<CallInst>(user); call && !call->hasFnAttr(ClassTable::packedClass))
          IRBuilder<>(call->getNextNode())
              .CreateFence(AtomicOrdering::AcquireRelease,
                           module.getContext().getOrInsertSyncScopeID("device"));
}

} // namespace

bool packObjects(Module &module, ModuleAnalysisManager &) {
  const std::optional<ClassTable> table = ClassTable::of(module);
  const SmallVector<CallInst *> allocations = allocationsWith(module, ClassTable::packedClass);
  Function *release = module.getFunction("free");
  // A program with a heap of its own keeps it.
  if (!table || allocations.empty() || !module.getFunction("malloc")->isDeclaration() ||
      (release && !release->isDeclaration()))
    return false;
  const TypedClasses typed = ir::virtualOptionsOf(module).mode < protocol::VirtualMode::Coal
                                 ? TypedClasses()
                                 : TypedClasses(*table, allocations);
  const SmallVector<TypeTest> lookups = findAddressLookups(module, typed);

  if (!lookups.empty())
    fenceOtherAllocations(module);
  // The allocator's own calls of free must not come back to it.
  if (release)
    release->setName("free.replaced");
  uint32_t classes = 0;
  for (const CallInst *allocation : allocations)
    classes = std::max(classes, classOf(*allocation));
  const ObjectStore store(module, {classes, !lookups.empty(), release && !release->use_empty()});
  if (release) {
    release->replaceAllUsesWith(&store.makeFree());
    release->eraseFromParent();
  }
  for (const TypeTest &test : lookups)
    lookUpByAddress(test, store, !typed.retypingStores.empty());
  if (!lookups.empty())
    for (StoreInst *retyping : typed.retypingStores) {
      IRBuilder<> builder(retyping);
      store.noteClass(builder, retyping->getPointerOperand(),
                      table->computeClass(builder, retyping->getValueOperand()));
    }
  for (CallInst *allocation : allocations) {
    IRBuilder<> builder(allocation);
    const uint32_t number = classOf(*allocation);
    allocation->replaceAllUsesWith(
        store.allocate(builder, number, cast<ConstantInt>(allocation->getArgOperand(0))->getZExtValue(),
                       typed.classes.contains(number)));
    allocation->eraseFromParent();
  }
  return true;
}

} // namespace hone::virtual_calls
