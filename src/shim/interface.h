#pragma once

// The C interface between the shim in every object and the runtime library. A change takes a new number in
// the name of the runtime's export and of the shim's symbols. An object with another number then finds no
// runtime, and runs its generic kernels.

#include <cuda_runtime_api.h>

#include <stddef.h>
#include <stdint.h>

extern "C" {

/// One kernel, for one virtual architecture. The summary and image are opaque and carry their own format.
struct HoneKernel {
  const void *hostFunction;
  const char *summary;
  size_t summarySize;
  const char *image;
  size_t imageSize;
};

/// What a device link has done with the HoneKernel whose summary has this digest and name. The link's own
/// object cannot name the kernel's host function.
struct HoneLinkedKernel {
  const char *imageDigest;
  const char *name;
  /// The summary and image of the code that was optimised across files. Both are empty if the link has taken
  /// the object's own code.
  const char *summary;
  size_t summarySize;
  const char *image;
  size_t imageSize;
};

/// One object file. The compiler builds it; the shim fills in `next`.
struct HoneObject {
  const HoneObject *next;
  const HoneKernel *kernels;
  size_t kernelCount;
  /// Where the runtime was when the object was compiled.
  const char *runtimePath;
  /// Only a device link's object has these.
  const HoneLinkedKernel *linkedKernels = nullptr;
  size_t linkedKernelCount = 0;
};

/// One executable or shared library, with its own cudart, which dlsym cannot see when it is static.
struct HoneProgram {
  const HoneObject *objects;
  decltype(&cudaGetDriverEntryPointByVersion) getDriverEntryPoint;
  decltype(&cudaGetFuncBySymbol) getFuncBySymbol;
};

struct HoneLaunch {
  const void *hostFunction;
  void **arguments;
  /// The stream is never null: a default stream is named by its handle.
  cudaLaunchConfig_t config;
  bool cooperative;
};

enum class HoneOutcome : uint8_t {
  /// The caller is to launch the generic kernel.
  Declined,
  Launched,
  /// CUDA has refused a part of the launch, after taking another.
  Failed
};

/// Each call but the first two follows one of the program's own.
struct HoneRuntime {
  /// Called before `main`, or when a library has been opened.
  void (*start)(const HoneProgram *);
  HoneOutcome (*launch)(const HoneProgram *, const HoneLaunch *);
  /// The program has allocated memory for the first time, and has hardly begun to time itself.
  void (*afterAllocation)(const HoneProgram *);
  /// It has waited for some work, or for the whole device. Or it has got an error.
  void (*afterWait)(const HoneProgram *, cudaError_t status, bool wholeDevice);
  /// It has had CUDA load a kernel without launching it. The kernel is named if a graph is to launch it.
  void (*afterKernelLoad)(const HoneProgram *, const void *hostFunction);
  /// It has set an attribute of a kernel, or with `cudaFuncAttributeMax` its cache configuration.
  void (*afterSetting)(const HoneProgram *, const void *hostFunction, cudaFuncAttribute, int value);
  /// It has given an executable graph all the work of a graph.
  void (*afterGraphChange)(const HoneProgram *, cudaGraphExec_t, cudaGraph_t, bool isUpdate);
  void (*beforeReset)(const HoneProgram *);
  /// The program's objects are about to be unmapped.
  void (*unload)(const HoneProgram *);
};

/// The runtime's only export.
const HoneRuntime *hone_runtime_v4();
}
