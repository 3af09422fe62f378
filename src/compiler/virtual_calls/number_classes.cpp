// Before:  @vtable.Square = [0, 0, @area]            After:  @__hone_vtables = [0 0 | 0 0 @area | ...]
//          @vtable.Circle = [0, 0, @area]
//          malloc(16) "hone-new-class"="Circle"              malloc(16) "hone-packed-class"="1"
//
// With all vtables in one variable, a subtraction turns a vtable pointer into a small number, and a variant
// needs one address for them all. The classes whose objects are to be packed come first.
//
// The module must be the whole program. Under nvcc an object still takes calls on another device, and in
// another module that has the same classes. So the word before each address point, which is for the type
// information that device code lacks, gets a hash by which any table can recognise it.

#include "compiler/ir/virtual_marks.h"
#include "compiler/virtual_calls/class_table.h"
#include "compiler/virtual_calls/virtual_calls.h"
#include "objects/layout.h"

#include <llvm/IR/Module.h>
#include <llvm/IR/PassManager.h>
#include <llvm/Support/xxhash.h>

#include <bit>

using namespace llvm;

namespace hone::virtual_calls {
namespace {

constexpr uint64_t slotBytes = 8;

struct Vtable {
  GlobalVariable *variable;
  ir::VtableMark mark;
  SmallVector<Constant *> slots;
  /// The offset of an address point, and a class that it serves.
  SmallVector<std::pair<uint64_t, Metadata *>> types;
  SmallVector<uint64_t> addressPoints;
  SmallVector<CallInst *> allocations;

  explicit Vtable(GlobalVariable &vtable) : variable(&vtable), mark(*ir::markOf(vtable)) {
    const Constant *groups = vtable.getInitializer();
    for (unsigned group = 0; const Constant *entries = groups->getAggregateElement(group); ++group)
      for (unsigned place = 0; Constant *entry = entries->getAggregateElement(place); ++place)
        slots.push_back(entry);
    SmallVector<MDNode *> nodes;
    vtable.getMetadata(LLVMContext::MD_type, nodes);
    for (const MDNode *node : nodes) {
      const uint64_t offset = mdconst::extract<ConstantInt>(node->getOperand(0))->getZExtValue();
      types.emplace_back(offset, node->getOperand(1));
      if (cast<MDString>(node->getOperand(1))->getString() == ir::marks::anyClass)
        identify(offset);
    }
  }

  void identify(uint64_t addressPoint) {
    assert(addressPoint >= slotBytes && addressPoint % slotBytes == 0 && "the word before it gets the hash");
    addressPoints.push_back(addressPoint);
    IRBuilder<> builder(variable->getContext());
    slots[addressPoint / slotBytes - 1] = ConstantExpr::getIntToPtr(
        builder.getInt64(xxh3_64bits(variable->getName()) + addressPoint), builder.getPtrTy());
  }

  uint64_t reach() const {
    return std::max(mark.firstAddressPoint, slots.size() * slotBytes - mark.firstAddressPoint + slotBytes);
  }

  bool repeatsBase() const {
    SmallPtrSet<Metadata *, 8> seen;
    return any_of(types, [&](const auto &type) {
      return cast<MDString>(type.second)->getString() != ir::marks::anyClass &&
             !seen.insert(type.second).second;
    });
  }
};

/// Whether objects may be packed. By default only a program of one module packs, as another could hand a
/// packed object to the driver's free, which knows nothing of it.
bool mayPack(const Module &module) {
  const protocol::VirtualOptions options = ir::virtualOptionsOf(module);
  return options.mode > protocol::VirtualMode::Auto ||
         (options.mode == protocol::VirtualMode::Auto && options.isOnlyModule &&
          !module.getNamedMetadata(ir::marks::loadsCode));
}

void findAllocations(Module &module, MutableArrayRef<Vtable> vtables) {
  StringMap<Vtable *> byName;
  for (Vtable &vtable : vtables)
    if (const auto [entry, isNew] = byName.try_emplace(vtable.mark.className, &vtable); !isNew)
      entry->second = nullptr;
  for (CallInst *allocation : allocationsWith(module, ir::marks::newClass)) {
    Vtable *vtable = byName.lookup(allocation->getFnAttr(ir::marks::newClass).getValueAsString());
    const auto *size = dyn_cast<ConstantInt>(allocation->getArgOperand(0));
    if (vtable && size && size->getZExtValue() <= objects::maxObjectBytes &&
        (vtable->allocations.empty() || vtable->allocations.front()->getArgOperand(0) == size))
      vtable->allocations.push_back(allocation);
  }
}

void markPacked(const Vtable &vtable, uint32_t number) {
  for (CallInst *allocation : vtable.allocations) {
    LLVMContext &context = allocation->getContext();
    allocation->addFnAttr(Attribute::get(context, ClassTable::packedClass, std::to_string(number)));
    if (vtable.repeatsBase())
      allocation->addFnAttr(Attribute::get(context, ClassTable::repeatsBase));
  }
}

/// Declares `free` a deallocation, so that LLVM drops the vtable pointers that destructors store just before
/// it.
void describeFree(Module &module) {
  Function *release = module.getFunction("free");
  if (!release || !release->isDeclaration() || release->arg_size() != 1)
    return;
  release->addFnAttr(Attribute::getWithAllocKind(module.getContext(), AllocFnKind::Free));
  release->addFnAttr("alloc-family", "malloc");
  release->addParamAttr(0, Attribute::AllocatedPointer);
}

} // namespace

bool hasClosedClasses(Module &module) {
  const SmallVector<GlobalVariable *> vtables = ir::vtablesOf(module);
  return !vtables.empty() && all_of(vtables, [](const GlobalVariable *vtable) {
    return !vtable->isDeclarationForLinker() && ir::markOf(*vtable);
  });
}

bool numberClasses(Module &module, ModuleAnalysisManager &) {
  if (!hasClosedClasses(module))
    return false;
  std::vector<Vtable> vtables;
  uint64_t stride = 0;
  for (GlobalVariable *variable : ir::vtablesOf(module))
    stride = std::max(stride, std::bit_ceil(2 * vtables.emplace_back(*variable).reach()));
  if (mayPack(module))
    findAllocations(module, vtables);
  std::ranges::partition(vtables, [](const Vtable &vtable) { return !vtable.allocations.empty(); });

  IRBuilder<> builder(module.getContext());
  const auto startOf = [&](size_t index) {
    return (index + 1) * stride - vtables[index].mark.firstAddressPoint;
  };
  std::vector<Constant *> slots((vtables.size() + 1) * stride / slotBytes,
                                ConstantPointerNull::get(builder.getPtrTy()));
  for (const auto &[index, vtable] : enumerate(vtables))
    copy(vtable.slots, &slots[startOf(index) / slotBytes]);
  const ClassTable table = ClassTable::create(
      module, ConstantArray::get(ArrayType::get(builder.getPtrTy(), slots.size()), slots), stride);

  SmallVector<uint64_t> addressPoints;
  for (const auto &[index, vtable] : enumerate(vtables)) {
    for (const uint64_t offset : vtable.addressPoints)
      addressPoints.push_back(startOf(index) + offset);
    for (const auto &[offset, type] : vtable.types)
      table.variable().addTypeMetadata(startOf(index) + offset, type);
    if (index < objects::maxClasses)
      markPacked(vtable, index + 1);
    vtable.variable->replaceAllUsesWith(
        builder.CreateInBoundsPtrAdd(&table.variable(), builder.getInt64(startOf(index))));
    vtable.variable->eraseFromParent();
  }
  table.defineForeignTypes(addressPoints);
  describeFree(module);
  return true;
}

} // namespace hone::virtual_calls
