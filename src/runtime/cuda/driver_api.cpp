#include "runtime/cuda/driver_api.h"

#include "support/error.h"

namespace hone::runtime {

DriverApi::DriverApi(const HoneProgram &program)
    : DriverCalls([getEntryPoint = program.getDriverEntryPoint](const char *name, int version) {
        void *address = nullptr;
        cudaDriverEntryPointQueryResult found{};
        return getEntryPoint(name, &address, version, cudaEnableLegacyStream, &found) == cudaSuccess
                   ? address
                   : nullptr;
      }),
      modelledTime(reinterpret_cast<double (*)()>(findOptional("honeModelledTime"))) {}

int DriverApi::attribute(CUfunction function, CUfunction_attribute attribute) const {
  int value = 0;
  checkDriver(funcGetAttribute(&value, attribute, function), "cuFuncGetAttribute");
  return value;
}

int DriverApi::attribute(CUdevice device, CUdevice_attribute attribute) const {
  int value = 0;
  checkDriver(deviceGetAttribute(&value, attribute, device), "cuDeviceGetAttribute");
  return value;
}

void checkDriver(CUresult status, const char *what) {
  if (status != CUDA_SUCCESS)
    fail("{} failed with error {}", what, static_cast<int>(status));
}

} // namespace hone::runtime
