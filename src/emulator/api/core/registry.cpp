#include "emulator/api/core/registry.h"

#include "emulator/api/core/address_space.h"
#include "emulator/api/core/call.h"

namespace hone::emulator {

Registry &Registry::instance() {
  static Registry &registry = *new Registry;
  return registry;
}

void Registry::remove(const Binary &binary) {
  const auto isOfBinary = [&](const auto &entry) { return entry.second.binary == &binary; };
  std::erase_if(kernels_, isOfBinary);
  std::erase_if(variables_, isOfBinary);
  // The module stays, for the sake of destructors that still use its variables.
  for (Context *context : Context::all()) {
    context->modulesByBinary.erase(&binary);
    context->functionsByStub.clear();
  }
  std::erase_if(binaries_, [&](const auto &entry) { return entry.get() == &binary; });
}

Registry::Binary &Registry::library(const void *handle) const {
  const auto found = std::ranges::find(binaries_, handle, &std::unique_ptr<Binary>::get);
  require(found != binaries_.end(), cudaErrorInvalidResourceHandle);
  return **found;
}

Registry::Binary &Registry::libraryOf(const void *kernel) const {
  const auto found = kernels_.find(kernel);
  require(found != kernels_.end(), cudaErrorInvalidResourceHandle);
  return *found->second.binary;
}

void Registry::nameKernels(Binary &binary) {
  if (!binary.kernelNames.empty())
    return;
  // No context need exist yet.
  DeviceMemory scratch;
  const Program program(
      binary.code ? binary.code->ptx : DeviceCode::fromFatbin(binary.fatbin, binary.parts).ptx, scratch);
  for (const std::string_view name : program.kernelNames()) {
    const std::string &kept = *binary.kernelNames.emplace(name).first;
    addKernel(binary, &kept, kept.c_str());
  }
}

Module &Registry::load(Context &context, const Binary &binary) {
  if (const auto loaded = context.modulesByBinary.find(&binary); loaded != context.modulesByBinary.end())
    return *loaded->second;
  // A managed variable is one for all devices.
  Module *elsewhere = nullptr;
  for (Context *other : Context::all())
    if (other->modulesByBinary.contains(&binary) &&
        !other->modulesByBinary[&binary]->program.managedVariables().empty())
      elsewhere = other->modulesByBinary[&binary];
  Module &module = context.load(
      binary.code ? *binary.code : DeviceCode::fromFatbin(binary.fatbin, binary.parts), elsewhere);
  context.modulesByBinary[&binary] = &module;
  // Naming them makes them regions, which every context can use.
  for (const std::span<std::byte> storage : module.program.managedVariables())
    addressSpace().find(storage.data());
  return module;
}

std::span<std::byte> Registry::storageOf(Context &context, const Entry &variable) {
  const Symbol *symbol = load(context, *variable.binary).program.find(variable.name);
  require(symbol && symbol->variable, cudaErrorInvalidSymbol);
  return symbol->storage;
}

void Registry::bindManagedVariables(Context &context, Binary &binary) {
  binary.managedVariablesInUse = true;
  for (const auto &[pointer, name] : binary.managedVariables) {
    *pointer = storageOf(context, {&binary, name}).data();
    addVariable(binary, *pointer, name);
  }
}

void Registry::restoreManagedVariables(Context &context) {
  for (const auto &binary : binaries_)
    if (binary->managedVariablesInUse)
      bindManagedVariables(context, *binary);
}

Function &Registry::function(Context &context, const void *handle) {
  if (const auto known = context.functionsByStub.find(handle); known != context.functionsByStub.end())
    return *known->second;
  if (Function *function = objects().functions.find(handle))
    return *function;
  const auto kernel = kernels_.find(handle);
  require(kernel != kernels_.end(), cudaErrorInvalidDeviceFunction);
  Function &function = load(context, *kernel->second.binary).function(kernel->second.name);
  context.functionsByStub[handle] = &function;
  return function;
}

std::span<std::byte> Registry::variable(Context &context, const void *shadow) {
  const auto found = variables_.find(shadow);
  require(found != variables_.end(), cudaErrorInvalidSymbol);
  return storageOf(context, found->second);
}

} // namespace hone::emulator
