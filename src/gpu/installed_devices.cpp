#include "gpu/installed_devices.h"

#include <dlfcn.h>

namespace hone::gpu {

std::vector<unsigned> installedComputeCapabilities() {
  // Never closed: the driver starts threads.
  void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
  if (!driver || dlsym(driver, "honeDriverIsEmulated"))
    return {};
  const auto initialize = reinterpret_cast<int (*)(unsigned)>(dlsym(driver, "cuInit"));
  const auto getCount = reinterpret_cast<int (*)(int *)>(dlsym(driver, "cuDeviceGetCount"));
  const auto getAttribute = reinterpret_cast<int (*)(int *, int, int)>(dlsym(driver, "cuDeviceGetAttribute"));
  int count = 0;
  if (!initialize || !getCount || !getAttribute || initialize(0) != 0 || getCount(&count) != 0)
    return {};

  constexpr int capabilityMajor = 75, capabilityMinor = 76; // CUdevice_attribute
  std::vector<unsigned> capabilities;
  for (int device = 0; device < count; ++device) {
    int major = 0, minor = 0;
    if (getAttribute(&major, capabilityMajor, device) == 0 &&
        getAttribute(&minor, capabilityMinor, device) == 0)
      capabilities.push_back(10 * major + minor);
  }
  return capabilities;
}

} // namespace hone::gpu
