#pragma once

#include "shim/interface.h"

#include <chrono>
#include <cuda.h>
#include <cudaTypedefs.h>
#include <thread>

namespace hone::runtime {

/// The driver's calls, fetched through the program's own cudart. Unlike the runtime API's, they leave the
/// program's last error alone.
struct DriverApi {
  /// Throws an Error if one is missing.
  explicit DriverApi(const HoneProgram &program);

  /// Throws an Error if the driver refuses.
  int attribute(CUfunction function, CUfunction_attribute attribute) const;
  int attribute(CUdevice device, CUdevice_attribute attribute) const;

  PFN_cuCtxGetCurrent_v4000 ctxGetCurrent;
  PFN_cuCtxGetId_v12000 ctxGetId;
  PFN_cuCtxGetDevice_v2000 ctxGetDevice;
  PFN_cuCtxGetLimit_v3010 ctxGetLimit;
  PFN_cuDeviceGetAttribute_v2000 deviceGetAttribute;
  PFN_cuModuleGetLoadingMode_v11070 moduleGetLoadingMode;
  PFN_cuModuleLoadData_v2000 moduleLoadData;
  PFN_cuModuleGetFunction_v2000 moduleGetFunction;
  PFN_cuModuleGetGlobal_v3020 moduleGetGlobal;
  PFN_cuFuncGetModule_v11000 funcGetModule;
  PFN_cuFuncGetAttribute_v2020 funcGetAttribute;
  PFN_cuFuncSetAttribute_v9000 funcSetAttribute;
  PFN_cuLaunchKernel_v4000 launchKernel;
  PFN_cuLaunchKernelEx_v11060 launchKernelEx;
  PFN_cuLaunchCooperativeKernel_v9000 launchCooperativeKernel;
  PFN_cuOccupancyMaxActiveBlocksPerMultiprocessor_v6050 occupancy;
  PFN_cuStreamIsCapturing_v10000 streamIsCapturing;
  PFN_cuStreamQuery_v2000 streamQuery;
  PFN_cuThreadExchangeStreamCaptureMode_v10010 exchangeCaptureMode;
  PFN_cuPointerGetAttributes_v7000 pointerGetAttributes;
  PFN_cuMemHostAlloc_v2020 memHostAlloc;
  PFN_cuMemcpyDtoHAsync_v3020 memcpyDtoHAsync;
  PFN_cuEventCreate_v2000 eventCreate;
  PFN_cuEventRecord_v2000 eventRecord;
  PFN_cuEventQuery_v2000 eventQuery;
  PFN_cuEventElapsedTime_v2000 eventElapsedTime;
  PFN_cuStreamGetId_v12000 streamGetId;
  PFN_cuMemGetInfo_v3020 memGetInfo;
  PFN_cuMemAlloc_v3020 memAlloc;
  PFN_cuMemFree_v3020 memFree;
  PFN_cuMemsetD32Async_v3020 memsetD32Async;
  /// Only the emulator has it: the modelled nanoseconds of all launches so far, or -1 if it does not count.
  double (*modelledTime)() = nullptr;
};

/// Throws an Error that names `what` unless the call succeeded.
void checkDriver(CUresult status, const char *what);

/// Whether a launch into the stream would be recorded in a graph, or would break a recording.
inline bool isCapturing(const DriverApi &driver, CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return driver.streamIsCapturing(stream, &status) != CUDA_SUCCESS || status != CU_STREAM_CAPTURE_STATUS_NONE;
}

/// The driver's own waits have no limit. Asks at least once, and returns the last answer.
template <class Condition> bool pollUntil(std::chrono::nanoseconds limit, Condition holds) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  while (!holds()) {
    if (std::chrono::steady_clock::now() >= deadline)
      return false;
    std::this_thread::sleep_for(std::chrono::microseconds(50));
  }
  return true;
}

/// While another stream is being captured, the default mode would take a load or a query for an error of the
/// capture.
class RelaxedCapture {
public:
  explicit RelaxedCapture(const DriverApi &driver) : driver_(driver) { driver_.exchangeCaptureMode(&mode_); }
  ~RelaxedCapture() { driver_.exchangeCaptureMode(&mode_); }

private:
  const DriverApi &driver_;
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

} // namespace hone::runtime
