#include "gpu/installed_devices.h"

#include "gpu/driver_calls.h"
#include "support/error.h"
#include "support/log.h"

namespace hone::gpu {

std::vector<unsigned> installedComputeCapabilities() {
  std::vector<unsigned> capabilities;
  try {
    const DriverCalls driver = DriverCalls::startForGpu();
    int count = 0;
    if (driver.deviceGetCount(&count) != CUDA_SUCCESS)
      return {};
    for (CUdevice device = 0; device < count; ++device)
      if (int major = 0, minor = 0;
          driver.deviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device) ==
              CUDA_SUCCESS &&
          driver.deviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device) ==
              CUDA_SUCCESS)
        capabilities.push_back(10 * major + minor);
  } catch (const Error &error) {
    log("no GPU: {}", error.what());
  }
  return capabilities;
}

} // namespace hone::gpu
