#include "compiler/virtual_calls/object_store.h"

#include "compiler/ir/address_spaces.h"
#include "compiler/ir/installed_bitcode.h"
#include "compiler/ir/virtual_marks.h"
#include "objects/layout.h"
#include "support/environment.h"
#include "support/error.h"

#include <llvm/Linker/Linker.h>

#include <bit>

using namespace llvm;

namespace hone::virtual_calls {
namespace {

/// The most that the default mode reserves.
constexpr unsigned defaultArenaMebibytes = 32;

/// The logarithm of the largest size at which a region for each class fits in the arena.
uint32_t regionShiftFor(uint64_t arenaMebibytes, uint32_t classes) {
  return std::bit_width(std::max<uint64_t>((arenaMebibytes << 20) / classes, 1 << objects::minRegionShift)) -
         1;
}

objects::Settings settingsFor(const protocol::VirtualOptions &options, const ObjectStore::Needs &needs) {
  objects::Settings settings{needs.classes, objects::minRegionShift, objects::Lookup::None, true};
  if (options.mode == protocol::VirtualMode::Auto && needs.frees) {
    // One survivor would keep a whole chunk of the heap, which under nvcc could serve other allocations.
    settings.growsIntoHeap = false;
    settings.regionShift =
        regionShiftFor(std::min(options.arenaMebibytes, defaultArenaMebibytes), needs.classes);
  } else if (needs.looksUpClasses && options.mode == protocol::VirtualMode::TypePointer) {
    settings.regionShift = regionShiftFor(options.arenaMebibytes, needs.classes);
    settings.lookup = objects::Lookup::ByAddressBits;
  } else if (needs.looksUpClasses) {
    settings.lookup = objects::Lookup::ByRange;
  }
  return settings;
}

void linkAllocator(Module &module, const objects::Settings &settings) {
  std::unique_ptr<Module> allocator =
      ir::loadInstalledBitcode(module, installPrefix() / "lib/hone/objects.bc");
  GlobalVariable *constants = allocator->getNamedGlobal("__hone_object_settings");
  constants->replaceInitializer(ConstantDataArray::get(
      module.getContext(),
      ArrayRef<uint32_t>(std::bit_cast<std::array<uint32_t, sizeof settings / 4>>(settings))));
  constants->setConstant(true);
  constants->setLinkage(GlobalValue::PrivateLinkage);

  // It is compiled as the module's own code is.
  const Function &model =
      *find_if(module, [](const Function &function) { return !function.isDeclaration(); });
  std::vector<std::string> names;
  for (Function &function : *allocator) {
    function.setVisibility(GlobalValue::DefaultVisibility);
    if (function.isDeclaration())
      continue;
    names.push_back(function.getName().str());
    for (const StringRef name : {"target-cpu", "target-features", "denormal-fp-math-f32"}) {
      function.removeFnAttr(name);
      if (model.hasFnAttribute(name))
        function.addFnAttr(model.getFnAttribute(name));
    }
  }
  if (Linker::linkModules(module, std::move(allocator)))
    fail("cannot link the allocator of objects");
  for (const std::string &name : names)
    if (Function *function = module.getFunction(name))
      function->setLinkage(GlobalValue::InternalLinkage);
}

} // namespace

ObjectStore::ObjectStore(Module &module, const Needs &needs) : module_(module) {
  assert(needs.classes >= 1 && needs.classes <= objects::maxClasses);
  const objects::Settings settings = settingsFor(ir::virtualOptionsOf(module), needs);
  linkAllocator(module, settings);
  IRBuilder<> types(module.getContext());
  auto *bytes = ArrayType::get(types.getInt8Ty(),
                               objects::stateBytes + (uint64_t{settings.classes} << settings.regionShift));
  auto *variable = new GlobalVariable(module, bytes, /*isConstant=*/false, GlobalValue::ExternalLinkage,
                                      Constant::getNullValue(bytes), "__hone_objects", nullptr,
                                      GlobalValue::NotThreadLocal, ir::globalSpace);
  variable->setAlignment(Align(128));
  state_ = ConstantExpr::getAddrSpaceCast(variable, types.getPtrTy());
}

Value *ObjectStore::call(IRBuilderBase &builder, StringRef name, ArrayRef<Value *> arguments) const {
  assert(module_.getFunction(name) && "src/objects defines no such function");
  return builder.CreateCall(module_.getFunction(name), arguments);
}

Value *ObjectStore::allocate(IRBuilderBase &builder, uint32_t number, uint64_t size, bool isTyped) const {
  Value *description = call(builder, "__hone_describe_class",
                            {builder.getInt32(number), builder.getInt32(size), builder.getInt32(isTyped)});
  auto *object = cast<CallInst>(call(builder, "__hone_new_object", {state_, description}));
  object->addRetAttr(Attribute::getWithAlignment(module_.getContext(), Align(objects::objectAlignment)));
  return object;
}

Function &ObjectStore::makeFree() const {
  IRBuilder<> builder(module_.getContext());
  Function &release = *Function::Create(FunctionType::get(builder.getVoidTy(), builder.getPtrTy(), false),
                                        GlobalValue::InternalLinkage, "__hone_free_any", module_);
  release.addFnAttr(Attribute::AlwaysInline);
  release.setConvergent();
  builder.SetInsertPoint(BasicBlock::Create(module_.getContext(), "", &release));
  call(builder, "__hone_free", {state_, release.getArg(0)});
  builder.CreateRetVoid();
  return release;
}

Value *ObjectStore::classAt(IRBuilderBase &builder, Value *address, bool mayBeMixed) const {
  return call(
      builder, "__hone_class_at",
      {state_, builder.CreateAddrSpaceCast(address, builder.getPtrTy()), builder.getInt32(mayBeMixed)});
}

void ObjectStore::noteClass(IRBuilderBase &builder, Value *address, Value *number) const {
  call(builder, "__hone_note_class",
       {state_, builder.CreateAddrSpaceCast(address, builder.getPtrTy()), number});
}

} // namespace hone::virtual_calls
