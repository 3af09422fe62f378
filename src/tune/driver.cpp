#include "tune/driver.h"

#include "support/environment.h"
#include "tune/outcome.h"

#include <dlfcn.h>

namespace hone::tune {

Driver::Driver(measure::Device device) {
  const auto path =
      (device == measure::Device::Gpu ? "" : installPrefix() / "lib/hone/emulator") / "libcuda.so.1";
  if (void *library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL))
    getAddress_ = reinterpret_cast<decltype(getAddress_)>(dlsym(library, "cuGetProcAddress_v2"));
  if (!getAddress_)
    fail("cannot load the driver: {}", dlerror());
  if (const CUresult result = reinterpret_cast<decltype(cuInit) *>(find("cuInit"))(0))
    fail("cannot start CUDA: error {}", static_cast<int>(result));
}

void *Driver::find(const char *name) const {
  void *function = nullptr;
  if (getAddress_(name, &function, CUDA_VERSION, CU_GET_PROC_ADDRESS_DEFAULT, nullptr) != CUDA_SUCCESS ||
      !function)
    fail("the driver lacks {}; it must be one for CUDA {}.{}", name, CUDA_VERSION / 1000,
         CUDA_VERSION % 1000 / 10);
  return function;
}

void Driver::check(const char *name, CUresult result) const {
  if (result == CUDA_SUCCESS)
    return;
  const char *text = "an unknown error";
  reinterpret_cast<decltype(cuGetErrorString) *>(find("cuGetErrorString"))(result, &text);
  throw Rejection(result == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES ? Verdict::Unfit
                  : result == CUDA_ERROR_LAUNCH_TIMEOUT        ? Verdict::Timeout
                                                               : Verdict::RuntimeError,
                  fmt::format("{}: {}", name, text ? text : "an unknown error"));
}

} // namespace hone::tune
