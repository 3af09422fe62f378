#include "gpu/driver_calls.h"

#include "support/environment.h"
#include "support/error.h"

#include <dlfcn.h>

namespace hone::gpu {
namespace {

/// The library is never closed, as a driver starts threads.
void *load(const std::filesystem::path &file) {
  void *library = dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (!library)
    fail("cannot load the CUDA driver: {}", dlerror());
  return library;
}

void *addressOf(PFN_cuGetProcAddress_v12000 getProcAddress, const char *name, int version) {
  void *address = nullptr;
  const CUresult result = getProcAddress(name, &address, version, CU_GET_PROC_ADDRESS_LEGACY_STREAM, nullptr);
  return result == CUDA_SUCCESS ? address : nullptr;
}

DriverCalls start(void *library) {
  const auto getProcAddress =
      reinterpret_cast<PFN_cuGetProcAddress_v12000>(dlsym(library, "cuGetProcAddress_v2"));
  if (!getProcAddress)
    fail("the CUDA driver is older than CUDA 12");
  DriverCalls calls(std::bind_front(addressOf, getProcAddress));
  if (const CUresult result = calls.init(0))
    fail("cannot start CUDA: error {}", static_cast<int>(result));
  return calls;
}

} // namespace

DriverCalls DriverCalls::startForGpu() {
  void *library = load("libcuda.so.1");
  if (dlsym(library, "honeDriverIsEmulated"))
    fail("the CUDA driver on the library path is the emulator's");
  return start(library);
}

DriverCalls DriverCalls::startForEmulator() {
  return start(load(installPrefix() / "lib/hone/emulator/libcuda.so.1"));
}

void *DriverCalls::findOptional(const char *name) const {
  // Not by lookUp_: asked through the runtime API, a missing name could become the program's last error.
  return addressOf(getProcAddress, name, version);
}

void *DriverCalls::find(const char *name) const {
  void *address = lookUp_(name, version);
  if (!address)
    fail("the CUDA driver does not offer {}", name);
  return address;
}

} // namespace hone::gpu
