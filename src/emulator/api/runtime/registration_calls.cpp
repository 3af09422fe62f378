// The calls by which the start-up code of a program tells the runtime of its device code.

#include "emulator/api/core/call.h"
#include "emulator/api/core/registry.h"
#include "emulator/api/core/reporting.h"

#include <fatbinary_section.h>

using namespace hone::emulator;

static Registry::Binary &binaryOf(void **handle) { return *reinterpret_cast<Registry::Binary *>(handle); }

extern "C" {

void **__cudaRegisterFatBinary(void *fatCubin) {
  const std::lock_guard lock(apiMutex());
  claimReport();
  const auto &wrapper = *static_cast<const __fatBinC_Wrapper_t *>(fatCubin);
  Registry::Binary binary{.fatbin = wrapper.data};
  if (wrapper.version == FATBINC_LINK_VERSION)
    for (auto *part = static_cast<const void *const *>(wrapper.filename_or_fatbins); *part; ++part)
      binary.parts.push_back(*part);
  return reinterpret_cast<void **>(
      Registry::instance().add(std::make_unique<Registry::Binary>(std::move(binary))));
}

void __cudaRegisterFatBinaryEnd(void **) {}

void __cudaUnregisterFatBinary(void **handle) {
  const std::lock_guard lock(apiMutex());
  Registry::instance().remove(binaryOf(handle));
}

void __cudaRegisterFunction(void **handle, const char *stub, char *, const char *name, int, uint3 *, uint3 *,
                            dim3 *, dim3 *, int *) {
  const std::lock_guard lock(apiMutex());
  Registry::instance().addKernel(binaryOf(handle), stub, name);
}

void __cudaRegisterVar(void **handle, char *shadow, char *, const char *name, int, size_t, int, int) {
  const std::lock_guard lock(apiMutex());
  Registry::instance().addVariable(binaryOf(handle), shadow, name);
}

void __cudaRegisterManagedVar(void **handle, void **pointer, char *, const char *name, int, size_t, int,
                              int) {
  const std::lock_guard lock(apiMutex());
  binaryOf(handle).managedVariables.emplace_back(pointer, name);
  Registry::instance().addVariable(binaryOf(handle), pointer, name);
}

char __cudaInitModule(void **handle) {
  return runtimeCall([&](Context &context) {
           Registry::instance().bindManagedVariables(context, binaryOf(handle));
         }) == cudaSuccess;
}
}
