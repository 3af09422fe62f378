#pragma once

#include <cuda.h>
#include <cudaTypedefs.h>
#include <functional>

namespace hone::gpu {

/// A function of the CUDA driver. It is called, and passed on, as the pointer that it holds.
template <class Pointer> struct DriverCall {
  const char *name;
  Pointer function;

  operator Pointer() const { return function; }
};

/// The functions of the CUDA driver that Hone calls. No program of Hone's links a driver.
class DriverCalls {
public:
  /// The address of a function as that version of CUDA declares it, or null.
  using LookUp = std::function<void *(const char *name, int version)>;

  /// The version picks the signatures below; later ones give some calls more parameters.
  static constexpr int version = 12000;

  /// Throws an Error if a function is missing.
  explicit DriverCalls(LookUp lookUp) : lookUp_(std::move(lookUp)) {}

  /// These load a driver and start CUDA, which a forked child then cannot use. They throw an Error on
  /// failure.
  static DriverCalls startForGpu();
  static DriverCalls startForEmulator();

  /// A function that only some drivers have, or null.
  void *findOptional(const char *name) const;

protected:
  void *find(const char *name) const;

private:
  LookUp lookUp_;

public:
// NOLINTBEGIN(bugprone-macro-parentheses): `member` is declared, not evaluated.
#define HONE_DRIVER_CALL(member, name, since)                                                                \
  gpu::DriverCall<PFN_##name##_v##since> member {                                                            \
    #name, reinterpret_cast<PFN_##name##_v##since>(find(#name))                                              \
  }
  // NOLINTEND(bugprone-macro-parentheses)
  HONE_DRIVER_CALL(init, cuInit, 2000);
  HONE_DRIVER_CALL(driverGetVersion, cuDriverGetVersion, 2020);
  HONE_DRIVER_CALL(getProcAddress, cuGetProcAddress, 12000);
  HONE_DRIVER_CALL(getErrorString, cuGetErrorString, 6000);
  HONE_DRIVER_CALL(deviceGetCount, cuDeviceGetCount, 2000);
  HONE_DRIVER_CALL(deviceGet, cuDeviceGet, 2000);
  HONE_DRIVER_CALL(deviceGetName, cuDeviceGetName, 2000);
  HONE_DRIVER_CALL(devicePrimaryCtxRetain, cuDevicePrimaryCtxRetain, 7000);
  HONE_DRIVER_CALL(deviceGetAttribute, cuDeviceGetAttribute, 2000);
  HONE_DRIVER_CALL(ctxSetCurrent, cuCtxSetCurrent, 4000);
  HONE_DRIVER_CALL(ctxGetCurrent, cuCtxGetCurrent, 4000);
  HONE_DRIVER_CALL(ctxGetId, cuCtxGetId, 12000);
  HONE_DRIVER_CALL(ctxGetDevice, cuCtxGetDevice, 2000);
  HONE_DRIVER_CALL(ctxGetLimit, cuCtxGetLimit, 3010);
  HONE_DRIVER_CALL(moduleGetLoadingMode, cuModuleGetLoadingMode, 11070);
  HONE_DRIVER_CALL(moduleLoadData, cuModuleLoadData, 2000);
  HONE_DRIVER_CALL(moduleGetFunction, cuModuleGetFunction, 2000);
  HONE_DRIVER_CALL(moduleGetGlobal, cuModuleGetGlobal, 3020);
  HONE_DRIVER_CALL(funcGetModule, cuFuncGetModule, 11000);
  HONE_DRIVER_CALL(funcGetAttribute, cuFuncGetAttribute, 2020);
  HONE_DRIVER_CALL(funcSetAttribute, cuFuncSetAttribute, 9000);
  HONE_DRIVER_CALL(funcSetCacheConfig, cuFuncSetCacheConfig, 3000);
  HONE_DRIVER_CALL(occupancy, cuOccupancyMaxActiveBlocksPerMultiprocessor, 6050);
  HONE_DRIVER_CALL(launchKernel, cuLaunchKernel, 4000);
  HONE_DRIVER_CALL(launchKernelEx, cuLaunchKernelEx, 11060);
  HONE_DRIVER_CALL(launchCooperativeKernel, cuLaunchCooperativeKernel, 9000);
  HONE_DRIVER_CALL(streamIsCapturing, cuStreamIsCapturing, 10000);
  HONE_DRIVER_CALL(streamQuery, cuStreamQuery, 2000);
  HONE_DRIVER_CALL(streamGetId, cuStreamGetId, 12000);
  HONE_DRIVER_CALL(streamGetFlags, cuStreamGetFlags, 5050);
  HONE_DRIVER_CALL(streamCreate, cuStreamCreate, 2000);
  HONE_DRIVER_CALL(streamDestroy, cuStreamDestroy, 4000);
  HONE_DRIVER_CALL(streamSynchronize, cuStreamSynchronize, 2000);
  HONE_DRIVER_CALL(exchangeCaptureMode, cuThreadExchangeStreamCaptureMode, 10010);
  HONE_DRIVER_CALL(eventCreate, cuEventCreate, 2000);
  HONE_DRIVER_CALL(eventRecord, cuEventRecord, 2000);
  HONE_DRIVER_CALL(eventQuery, cuEventQuery, 2000);
  HONE_DRIVER_CALL(eventElapsedTime, cuEventElapsedTime, 2000);
  HONE_DRIVER_CALL(pointerGetAttributes, cuPointerGetAttributes, 7000);
  HONE_DRIVER_CALL(memHostAlloc, cuMemHostAlloc, 2020);
  HONE_DRIVER_CALL(memcpyDtoHAsync, cuMemcpyDtoHAsync, 3020);
  HONE_DRIVER_CALL(memGetInfo, cuMemGetInfo, 3020);
  HONE_DRIVER_CALL(memAlloc, cuMemAlloc, 3020);
  HONE_DRIVER_CALL(memFree, cuMemFree, 3020);
  HONE_DRIVER_CALL(memsetD32Async, cuMemsetD32Async, 3020);
  HONE_DRIVER_CALL(memcpyDtoH, cuMemcpyDtoH, 3020);
  HONE_DRIVER_CALL(memcpyHtoD, cuMemcpyHtoD, 3020);
  HONE_DRIVER_CALL(memcpyDtoDAsync, cuMemcpyDtoDAsync, 3020);
  HONE_DRIVER_CALL(memGetAddressRange, cuMemGetAddressRange, 3020);
  HONE_DRIVER_CALL(memPoolCreate, cuMemPoolCreate, 11020);
  HONE_DRIVER_CALL(memAllocFromPoolAsync, cuMemAllocFromPoolAsync, 11020);
  HONE_DRIVER_CALL(memFreeAsync, cuMemFreeAsync, 11020);
};

/// With the calls that only programs with graphs need.
struct GraphCalls : DriverCalls {
  explicit GraphCalls(const DriverCalls &calls) : DriverCalls(calls) {}

  HONE_DRIVER_CALL(graphGetNodes, cuGraphGetNodes, 10000);
  HONE_DRIVER_CALL(graphClone, cuGraphClone, 10000);
  HONE_DRIVER_CALL(graphDestroy, cuGraphDestroy, 10000);
  HONE_DRIVER_CALL(nodeGetType, cuGraphNodeGetType, 10000);
  HONE_DRIVER_CALL(childNodeGetGraph, cuGraphChildGraphNodeGetGraph, 10000);
  HONE_DRIVER_CALL(kernelNodeGetParams, cuGraphKernelNodeGetParams, 12000);
  HONE_DRIVER_CALL(kernelNodeSetParams, cuGraphKernelNodeSetParams, 12000);
  HONE_DRIVER_CALL(kernelNodeGetAttribute, cuGraphKernelNodeGetAttribute, 11000);
  HONE_DRIVER_CALL(execKernelNodeSetParams, cuGraphExecKernelNodeSetParams, 12000);
  HONE_DRIVER_CALL(execUpdate, cuGraphExecUpdate, 12000);
  HONE_DRIVER_CALL(execGetFlags, cuGraphExecGetFlags, 12000);
  HONE_DRIVER_CALL(kernelGetFunction, cuKernelGetFunction, 12000);
};

} // namespace hone::gpu
