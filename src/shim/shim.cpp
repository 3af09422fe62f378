// The code that honecc links into every object. It needs only libc and cudart, and makes the program's own
// call whenever the runtime is absent or declines. honecc turns each definition into a hidden COMDAT, so
// nothing here is static, and every name carries the interface's version.

#include "shim/interface.h"
#include "shim/large_blocks.h"
#include "shim/stack_limit.h"

#include <dlfcn.h>
#include <stdlib.h>

// Before glibc 2.34 these are in libdl, which the link line may lack.
#pragma weak dlopen
#pragma weak dlsym

extern "C" {

// cuda_runtime_api.h declares these only under --default-stream per-thread.
decltype(cudaLaunchKernel) cudaLaunchKernel_ptsz;
decltype(cudaLaunchKernelExC) cudaLaunchKernelExC_ptsz;
decltype(cudaLaunchCooperativeKernel) cudaLaunchCooperativeKernel_ptsz;
}

namespace hone_shim_v3 {

HoneProgram program = {nullptr, cudaGetDriverEntryPointByVersion, cudaGetFuncBySymbol};
const HoneRuntime *runtime;
bool searched;

const HoneRuntime *loadedRuntime() { return __atomic_load_n(&runtime, __ATOMIC_ACQUIRE); }

/// Threads that race here all find the same library.
const HoneRuntime *findRuntime() {
  if (__atomic_load_n(&searched, __ATOMIC_ACQUIRE) || !program.objects || !&dlopen)
    return loadedRuntime();
  const char *chosen = secure_getenv("HONE_RUNTIME");
  constexpr int flags = RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE;
  void *library = dlopen(chosen && *chosen ? chosen : program.objects->runtimePath, flags);
  if (!library && !(chosen && *chosen))
    library = dlopen("libhone_runtime.so.1", flags);
  if (void *entry = library ? dlsym(library, "hone_runtime_v3") : nullptr)
    __atomic_store_n(&runtime, reinterpret_cast<decltype(&hone_runtime_v3)>(entry)(), __ATOMIC_RELEASE);
  __atomic_store_n(&searched, true, __ATOMIC_RELEASE);
  return loadedRuntime();
}

/// `launchGeneric` makes the program's own call, with the kernel and configuration that it is given.
template <class Launch>
cudaError_t launch(const void *function, void **arguments, const cudaLaunchConfig_t &config, bool cooperative,
                   cudaStream_t defaultStream, Launch launchGeneric) {
  HoneLaunch seen = {function, arguments, config, cooperative};
  if (!config.stream)
    seen.config.stream = defaultStream;
  provideStack(seen.config.stream);
  const HoneRuntime *found = findRuntime();
  const HoneOutcome outcome = found ? found->launch(&program, &seen) : HoneOutcome::Declined;
  if (outcome == HoneOutcome::Launched)
    return cudaSuccess;
  if (outcome == HoneOutcome::Declined)
    return launchGeneric(kernelFor(function, config.blockDim), config);
  // Only a call of its own sets the program's last error.
  seen.config.gridDim = 0;
  return launchGeneric(function, seen.config);
}

/// After a call in which CUDA may have waited for the device.
cudaError_t report(cudaError_t status, void (*HoneRuntime::*entry)(const HoneProgram *)) {
  if (const HoneRuntime *found = status == cudaSuccess ? findRuntime() : nullptr)
    (found->*entry)(&program);
  return status;
}

/// For either form of a kernel node's parameters.
template <class Node> void fit(Node &node) {
  provideStack(cudaStreamPerThread);
  node.func = const_cast<void *>(kernelFor(node.func, node.blockDim));
}

template <class Call> cudaError_t withFittingNode(const cudaKernelNodeParams *node, Call call) {
  if (!node)
    return call(node);
  cudaKernelNodeParams fitting = *node;
  fit(fitting);
  return call(&fitting);
}

template <class Call> cudaError_t withFittingNode(cudaGraphNodeParams *node, Call call) {
  if (!node || node->type != cudaGraphNodeTypeKernel)
    return call(node);
  cudaGraphNodeParams fitting = *node;
  fit(fitting.kernel);
  return call(&fitting);
}

} // namespace hone_shim_v3

using namespace hone_shim_v3;

#define HONE_LAUNCH(call, cooperative, defaultStream)                                                        \
  cudaError_t __hone_v3_##call(const void *function, dim3 grid, dim3 block, void **arguments,                \
                               size_t sharedBytes, cudaStream_t stream) {                                    \
    return launch(function, arguments, {grid, block, sharedBytes, stream, nullptr, 0}, cooperative,          \
                  defaultStream, [&](const void *kernel, const cudaLaunchConfig_t &config) {                 \
                    return call(kernel, config.gridDim, block, arguments, sharedBytes, stream);              \
                  });                                                                                        \
  }

#define HONE_LAUNCH_EX(call, defaultStream)                                                                  \
  cudaError_t __hone_v3_##call(const cudaLaunchConfig_t *config, const void *function, void **arguments) {   \
    if (!config)                                                                                             \
      return call(config, function, arguments);                                                              \
    return launch(function, arguments, *config, false, defaultStream,                                        \
                  [&](const void *kernel, const cudaLaunchConfig_t &given) {                                 \
                    return call(&given, kernel, arguments);                                                  \
                  });                                                                                        \
  }

extern "C" {

HONE_LAUNCH(cudaLaunchKernel, false, cudaStreamLegacy)
HONE_LAUNCH(cudaLaunchKernel_ptsz, false, cudaStreamPerThread)
HONE_LAUNCH(cudaLaunchCooperativeKernel, true, cudaStreamLegacy)
HONE_LAUNCH(cudaLaunchCooperativeKernel_ptsz, true, cudaStreamPerThread)
HONE_LAUNCH_EX(cudaLaunchKernelExC, cudaStreamLegacy)
HONE_LAUNCH_EX(cudaLaunchKernelExC_ptsz, cudaStreamPerThread)

cudaError_t __hone_v3_cudaDeviceSynchronize() {
  return report(cudaDeviceSynchronize(), &HoneRuntime::afterDeviceWait);
}

cudaError_t __hone_v3_cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  const cudaError_t status = cudaDeviceSetLimit(limit, value);
  return limit == cudaLimitStackSize ? noteNewStackLimit(status) : status;
}

cudaError_t __hone_v3_cudaDeviceReset() { return noteNewStackLimit(cudaDeviceReset()); }

cudaError_t __hone_v3_cudaFuncGetAttributes(cudaFuncAttributes *attributes, const void *function) {
  return report(cudaFuncGetAttributes(attributes, function), &HoneRuntime::afterKernelLoad);
}

cudaError_t __hone_v3_cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks,
                                                                             const void *function,
                                                                             int threads, size_t sharedBytes,
                                                                             unsigned flags) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, kernelFor(function, threads), threads,
                                                                sharedBytes, flags);
}

cudaError_t __hone_v3_cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *function,
                                                                    int threads, size_t sharedBytes) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernelFor(function, threads), threads,
                                                       sharedBytes);
}

cudaError_t __hone_v3_cudaGraphAddKernelNode(cudaGraphNode_t *added, cudaGraph_t graph,
                                             const cudaGraphNode_t *dependencies, size_t count,
                                             const cudaKernelNodeParams *node) {
  return withFittingNode(node, [&](const cudaKernelNodeParams *fitting) {
    return cudaGraphAddKernelNode(added, graph, dependencies, count, fitting);
  });
}

cudaError_t __hone_v3_cudaGraphKernelNodeSetParams(cudaGraphNode_t changed,
                                                   const cudaKernelNodeParams *node) {
  return withFittingNode(node, [&](const cudaKernelNodeParams *fitting) {
    return cudaGraphKernelNodeSetParams(changed, fitting);
  });
}

cudaError_t __hone_v3_cudaGraphExecKernelNodeSetParams(cudaGraphExec_t graph, cudaGraphNode_t changed,
                                                       const cudaKernelNodeParams *node) {
  return withFittingNode(node, [&](const cudaKernelNodeParams *fitting) {
    return cudaGraphExecKernelNodeSetParams(graph, changed, fitting);
  });
}

cudaError_t __hone_v3_cudaGraphAddNode(cudaGraphNode_t *added, cudaGraph_t graph,
                                       const cudaGraphNode_t *dependencies, const cudaGraphEdgeData *edges,
                                       size_t count, cudaGraphNodeParams *node) {
  return withFittingNode(node, [&](cudaGraphNodeParams *fitting) {
    return cudaGraphAddNode(added, graph, dependencies, edges, count, fitting);
  });
}

cudaError_t __hone_v3_cudaGraphNodeSetParams(cudaGraphNode_t changed, cudaGraphNodeParams *node) {
  return withFittingNode(
      node, [&](cudaGraphNodeParams *fitting) { return cudaGraphNodeSetParams(changed, fitting); });
}

cudaError_t __hone_v3_cudaGraphExecNodeSetParams(cudaGraphExec_t graph, cudaGraphNode_t changed,
                                                 cudaGraphNodeParams *node) {
  return withFittingNode(node, [&](cudaGraphNodeParams *fitting) {
    return cudaGraphExecNodeSetParams(graph, changed, fitting);
  });
}

/// Called by the object's constructor, which the dynamic loader runs under its lock.
void __hone_v3_register(HoneObject *object) {
  object->next = program.objects;
  __atomic_store_n(&program.objects, object, __ATOMIC_RELEASE);
}

/// Likewise, if its device code has any.
void __hone_v3_noteRecursion() { hasRecursion = true; }

/// Called by the object's destructor.
void __hone_v3_unregister() {
  if (const HoneRuntime *found = loadedRuntime())
    found->unload(&program);
}
}
