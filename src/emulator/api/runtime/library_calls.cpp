// The runtime's calls for libraries: device code that the program loads itself, for every context.

#include "emulator/api/core/address_space.h"
#include "emulator/api/core/call.h"
#include "emulator/api/core/images.h"
#include "emulator/api/core/registry.h"

using namespace hone::emulator;

namespace {

using Library = Registry::Binary;

cudaError_t load(cudaLibrary_t *handle, const auto &readCode) {
  return deviceQuery([&] {
    require(handle != nullptr);
    readingCode([&] {
      auto library = std::make_unique<Library>(Library{.code = readCode()});
      Registry::instance().nameKernels(*library);
      *handle = reinterpret_cast<cudaLibrary_t>(Registry::instance().add(std::move(library)));
    });
  });
}

cudaKernel_t handleOf(const std::string &name) {
  return reinterpret_cast<cudaKernel_t>(const_cast<std::string *>(&name));
}

cudaError_t findVariable(void **pointer, size_t *size, cudaLibrary_t library, const char *name,
                         bool mustBeManaged) {
  return runtimeCall([&](Context &context) {
    require(name && (pointer || size));
    const Symbol *symbol = Registry::load(context, Registry::instance().library(library)).program.find(name);
    require(symbol && symbol->storage.data() && (!mustBeManaged || symbol->variable->managed),
            cudaErrorSymbolNotFound);
    // Naming it makes it a region, which peers can use.
    addressSpace().find(symbol->storage.data());
    giveIfWanted(pointer, symbol->storage.data());
    giveIfWanted(size, symbol->storage.size());
  });
}

} // namespace

// The options steer a compiler that the emulator does not have.

cudaError_t cudaLibraryLoadData(cudaLibrary_t *library, const void *image, cudaJitOption *, void **, unsigned,
                                cudaLibraryOption *, void **, unsigned) {
  return load(library, [&] {
    require(image != nullptr);
    return codeInImage(image);
  });
}

cudaError_t cudaLibraryLoadFromFile(cudaLibrary_t *library, const char *path, cudaJitOption *, void **,
                                    unsigned, cudaLibraryOption *, void **, unsigned) {
  return load(library, [&] { return codeInFile(path); });
}

cudaError_t cudaLibraryUnload(cudaLibrary_t handle) {
  return deviceQuery([&] {
    std::vector<std::shared_ptr<Context>> contexts;
    for (Context *context : Context::all())
      contexts.push_back(context->shared_from_this());
    for (const auto &context : contexts)
      scheduler().waitUntilIdle(*context);
    const Library &library = Registry::instance().library(handle);
    for (Context *context : Context::all())
      if (const auto loaded = context->modulesByBinary.find(&library);
          loaded != context->modulesByBinary.end())
        context->unload(*loaded->second);
    Registry::instance().remove(library);
  });
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t *kernel, cudaLibrary_t library, const char *name) {
  return deviceQuery([&] {
    require(name != nullptr);
    const auto &names = Registry::instance().library(library).kernelNames;
    require(names.contains(name), cudaErrorSymbolNotFound);
    output(kernel) = handleOf(*names.find(name));
  });
}

cudaError_t cudaLibraryGetKernelCount(unsigned *count, cudaLibrary_t library) {
  return deviceQuery([&] { output(count) = Registry::instance().library(library).kernelNames.size(); });
}

cudaError_t cudaLibraryEnumerateKernels(cudaKernel_t *kernels, unsigned count, cudaLibrary_t library) {
  return deviceQuery([&] {
    require(kernels != nullptr);
    for (unsigned index = 0; const std::string &name : Registry::instance().library(library).kernelNames)
      if (index < count)
        kernels[index++] = handleOf(name);
  });
}

cudaError_t cudaLibraryGetGlobal(void **pointer, size_t *size, cudaLibrary_t library, const char *name) {
  return findVariable(pointer, size, library, name, false);
}

cudaError_t cudaLibraryGetManaged(void **pointer, size_t *size, cudaLibrary_t library, const char *name) {
  return findVariable(pointer, size, library, name, true);
}
