#pragma once

// Version 1 of the C interface between the shim in every object and the runtime library. Objects outlive
// releases, so nothing here may change: a new layout gets a new version beside this one.

#include <cuda_runtime_api.h>

#include <stddef.h>
#include <stdint.h>

extern "C" {

/// One kernel, for one virtual architecture. The summary and image are opaque and carry their own format.
struct HoneKernelV1 {
  const void *hostFunction;
  const char *summary;
  size_t summarySize;
  const char *image;
  size_t imageSize;
};

/// One object file. The compiler builds it; the shim fills in `next`.
struct HoneObjectV1 {
  const HoneObjectV1 *next;
  const HoneKernelV1 *kernels;
  size_t kernelCount;
  /// Where the runtime was when the object was compiled.
  const char *runtimePath;
};

/// One executable or shared library, with its own cudart, which dlsym cannot see when it is static.
struct HoneProgramV1 {
  const HoneObjectV1 *objects;
  decltype(&cudaGetDriverEntryPointByVersion) getDriverEntryPoint;
  decltype(&cudaGetFuncBySymbol) getFuncBySymbol;
};

struct HoneLaunchV1 {
  const void *hostFunction;
  void **arguments;
  /// The stream is never null: a default stream is named by its handle.
  cudaLaunchConfig_t config;
  bool cooperative;
};

struct HoneRuntimeV1 {
  /// Returns true if it has launched a variant. Otherwise the caller launches the generic kernel.
  bool (*launch)(const HoneProgramV1 *, const HoneLaunchV1 *);
  /// Called before the program waits for the device; the ticket stands for the launches so far.
  uint64_t (*beginWait)();
  /// Called after a successful wait for one stream or, if null, for the whole device.
  void (*endWait)(uint64_t ticket, cudaStream_t);
  /// The program's objects are about to be unmapped.
  void (*unload)(const HoneProgramV1 *);
};

/// The runtime's only export. Null if specialisation is off.
const HoneRuntimeV1 *hone_runtime_v1();
}
