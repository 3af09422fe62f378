#include "runtime/cuda/driver_api.h"

#include "support/error.h"

namespace hone::runtime {

DriverApi::DriverApi(const HoneProgram &program) {
  // The version picks the signatures in the header; later ones give some calls more parameters.
  constexpr unsigned version = 12000;
  const auto fetch = [&]<class Function>(Function &function, const char *name) {
    void *address = nullptr;
    cudaDriverEntryPointQueryResult found{};
    if (program.getDriverEntryPoint(name, &address, version, cudaEnableLegacyStream, &found) != cudaSuccess ||
        !address)
      fail("the CUDA driver does not offer {}", name);
    function = reinterpret_cast<Function>(address);
  };
  fetch(ctxGetCurrent, "cuCtxGetCurrent");
  fetch(ctxGetId, "cuCtxGetId");
  fetch(ctxGetDevice, "cuCtxGetDevice");
  fetch(ctxGetLimit, "cuCtxGetLimit");
  fetch(deviceGetAttribute, "cuDeviceGetAttribute");
  fetch(moduleGetLoadingMode, "cuModuleGetLoadingMode");
  fetch(moduleLoadData, "cuModuleLoadData");
  fetch(moduleGetFunction, "cuModuleGetFunction");
  fetch(moduleGetGlobal, "cuModuleGetGlobal");
  fetch(funcGetModule, "cuFuncGetModule");
  fetch(funcGetAttribute, "cuFuncGetAttribute");
  fetch(funcSetAttribute, "cuFuncSetAttribute");
  fetch(launchKernel, "cuLaunchKernel");
  fetch(launchKernelEx, "cuLaunchKernelEx");
  fetch(launchCooperativeKernel, "cuLaunchCooperativeKernel");
  fetch(occupancy, "cuOccupancyMaxActiveBlocksPerMultiprocessor");
  fetch(streamIsCapturing, "cuStreamIsCapturing");
  fetch(streamQuery, "cuStreamQuery");
  fetch(exchangeCaptureMode, "cuThreadExchangeStreamCaptureMode");
  fetch(pointerGetAttributes, "cuPointerGetAttributes");
  fetch(memHostAlloc, "cuMemHostAlloc");
  fetch(memcpyDtoHAsync, "cuMemcpyDtoHAsync");
  fetch(eventCreate, "cuEventCreate");
  fetch(eventRecord, "cuEventRecord");
  fetch(eventQuery, "cuEventQuery");
  fetch(eventElapsedTime, "cuEventElapsedTime");
  fetch(streamGetId, "cuStreamGetId");
  fetch(memGetInfo, "cuMemGetInfo");
  fetch(memAlloc, "cuMemAlloc");
  fetch(memFree, "cuMemFree");
  fetch(memsetD32Async, "cuMemsetD32Async");
  // Asked through the runtime API, a name that is missing could become the program's last error.
  PFN_cuGetProcAddress_v12000 getProcAddress = nullptr;
  fetch(getProcAddress, "cuGetProcAddress");
  if (void *address = nullptr;
      getProcAddress("honeModelledTime", &address, version, 0, nullptr) == CUDA_SUCCESS)
    modelledTime = reinterpret_cast<double (*)()>(address);
}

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
