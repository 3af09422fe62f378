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
decltype(cudaStreamSynchronize) cudaStreamSynchronize_ptsz;
decltype(cudaMemcpy) cudaMemcpy_ptds;
decltype(cudaGraphInstantiateWithParams) cudaGraphInstantiateWithParams_ptsz;
}

namespace hone_shim_v4 {

HoneProgram program = {nullptr, cudaGetDriverEntryPointByVersion, cudaGetFuncBySymbol};
const HoneRuntime *runtime;
bool searched, hasStarted, hasAllocated;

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
  if (void *entry = library ? dlsym(library, "hone_runtime_v4") : nullptr)
    __atomic_store_n(&runtime, reinterpret_cast<decltype(&hone_runtime_v4)>(entry)(), __ATOMIC_RELEASE);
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

template <class Entry, class... Arguments> void tell(Entry HoneRuntime::*entry, Arguments... arguments) {
  if (const HoneRuntime *found = findRuntime())
    (found->*entry)(&program, arguments...);
}

/// Tells the runtime of a call that has succeeded.
template <class Entry, class... Arguments>
cudaError_t report(cudaError_t status, Entry HoneRuntime::*entry, Arguments... arguments) {
  if (status == cudaSuccess)
    tell(entry, arguments...);
  return status;
}

cudaError_t reportWait(cudaError_t status, bool wholeDevice = false) {
  tell(&HoneRuntime::afterWait, status, wholeDevice);
  return status;
}

/// A program that asks for an error's text may be about to abort.
cudaError_t reportError(cudaError_t error) { return error == cudaSuccess ? error : reportWait(error); }

cudaError_t reportAllocation(cudaError_t status) {
  if (status == cudaSuccess && !__atomic_exchange_n(&hasAllocated, true, __ATOMIC_RELAXED))
    tell(&HoneRuntime::afterAllocation);
  return status;
}

cudaError_t reportInstance(cudaError_t status, const cudaGraphExec_t *executable, cudaGraph_t graph) {
  return status == cudaSuccess ? report(status, &HoneRuntime::afterGraphChange, *executable, graph, false)
                               : status;
}

/// For either form of a kernel node's parameters.
template <class Node> void fit(Node &node) {
  provideStack(cudaStreamPerThread);
  tell(&HoneRuntime::afterKernelLoad, static_cast<const void *>(node.func));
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

} // namespace hone_shim_v4

using namespace hone_shim_v4;

#define HONE_LAUNCH(call, cooperative, defaultStream)                                                        \
  cudaError_t __hone_v4_##call(const void *function, dim3 grid, dim3 block, void **arguments,                \
                               size_t sharedBytes, cudaStream_t stream) {                                    \
    return launch(function, arguments, {grid, block, sharedBytes, stream, nullptr, 0}, cooperative,          \
                  defaultStream, [&](const void *kernel, const cudaLaunchConfig_t &config) {                 \
                    return call(kernel, config.gridDim, block, arguments, sharedBytes, stream);              \
                  });                                                                                        \
  }

#define HONE_LAUNCH_EX(call, defaultStream)                                                                  \
  cudaError_t __hone_v4_##call(const cudaLaunchConfig_t *config, const void *function, void **arguments) {   \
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

#define HONE_COPY(call)                                                                                      \
  cudaError_t __hone_v4_##call(void *to, const void *from, size_t bytes, cudaMemcpyKind kind) {              \
    return reportWait(call(to, from, bytes, kind));                                                          \
  }

#define HONE_INSTANTIATE(call, Options)                                                                      \
  cudaError_t __hone_v4_##call(cudaGraphExec_t *executable, cudaGraph_t graph, Options options) {            \
    return reportInstance(call(executable, graph, options), executable, graph);                              \
  }

HONE_COPY(cudaMemcpy)
HONE_COPY(cudaMemcpy_ptds)
HONE_INSTANTIATE(cudaGraphInstantiate, unsigned long long)
HONE_INSTANTIATE(cudaGraphInstantiateWithFlags, unsigned long long)
HONE_INSTANTIATE(cudaGraphInstantiateWithParams, cudaGraphInstantiateParams *)
HONE_INSTANTIATE(cudaGraphInstantiateWithParams_ptsz, cudaGraphInstantiateParams *)

cudaError_t __hone_v4_cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph,
                                          cudaGraphExecUpdateResultInfo *result) {
  return report(cudaGraphExecUpdate(executable, graph, result), &HoneRuntime::afterGraphChange, executable,
                graph, true);
}

cudaError_t __hone_v4_cudaDeviceSynchronize() { return reportWait(cudaDeviceSynchronize(), true); }
cudaError_t __hone_v4_cudaEventSynchronize(cudaEvent_t event) {
  return reportWait(cudaEventSynchronize(event));
}
cudaError_t __hone_v4_cudaStreamSynchronize(cudaStream_t stream) {
  return reportWait(cudaStreamSynchronize(stream));
}
cudaError_t __hone_v4_cudaStreamSynchronize_ptsz(cudaStream_t stream) {
  return reportWait(cudaStreamSynchronize_ptsz(stream));
}

const char *__hone_v4_cudaGetErrorString(cudaError_t error) { return cudaGetErrorString(reportError(error)); }
const char *__hone_v4_cudaGetErrorName(cudaError_t error) { return cudaGetErrorName(reportError(error)); }

cudaError_t __hone_v4_cudaMalloc(void **pointer, size_t bytes) {
  return reportAllocation(cudaMalloc(pointer, bytes));
}
cudaError_t __hone_v4_cudaMallocManaged(void **pointer, size_t bytes, unsigned flags) {
  return reportAllocation(cudaMallocManaged(pointer, bytes, flags));
}

cudaError_t __hone_v4_cudaFuncSetAttribute(const void *function, cudaFuncAttribute attribute, int value) {
  return report(cudaFuncSetAttribute(function, attribute, value), &HoneRuntime::afterSetting, function,
                attribute, value);
}

cudaError_t __hone_v4_cudaFuncSetCacheConfig(const void *function, cudaFuncCache preference) {
  return report(cudaFuncSetCacheConfig(function, preference), &HoneRuntime::afterSetting, function,
                cudaFuncAttributeMax, static_cast<int>(preference));
}

cudaError_t __hone_v4_cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  const cudaError_t status = cudaDeviceSetLimit(limit, value);
  return limit == cudaLimitStackSize ? noteNewStackLimit(status) : status;
}

cudaError_t __hone_v4_cudaDeviceReset() {
  tell(&HoneRuntime::beforeReset);
  return noteNewStackLimit(cudaDeviceReset());
}

cudaError_t __hone_v4_cudaFuncGetAttributes(cudaFuncAttributes *attributes, const void *function) {
  return report(cudaFuncGetAttributes(attributes, function), &HoneRuntime::afterKernelLoad, nullptr);
}

cudaError_t __hone_v4_cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks,
                                                                             const void *function,
                                                                             int threads, size_t sharedBytes,
                                                                             unsigned flags) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, kernelFor(function, threads), threads,
                                                                sharedBytes, flags);
}

cudaError_t __hone_v4_cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *function,
                                                                    int threads, size_t sharedBytes) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernelFor(function, threads), threads,
                                                       sharedBytes);
}

cudaError_t __hone_v4_cudaGraphAddKernelNode(cudaGraphNode_t *added, cudaGraph_t graph,
                                             const cudaGraphNode_t *dependencies, size_t count,
                                             const cudaKernelNodeParams *node) {
  return withFittingNode(node, [&](const cudaKernelNodeParams *fitting) {
    return cudaGraphAddKernelNode(added, graph, dependencies, count, fitting);
  });
}

cudaError_t __hone_v4_cudaGraphKernelNodeSetParams(cudaGraphNode_t changed,
                                                   const cudaKernelNodeParams *node) {
  return withFittingNode(node, [&](const cudaKernelNodeParams *fitting) {
    return cudaGraphKernelNodeSetParams(changed, fitting);
  });
}

cudaError_t __hone_v4_cudaGraphExecKernelNodeSetParams(cudaGraphExec_t graph, cudaGraphNode_t changed,
                                                       const cudaKernelNodeParams *node) {
  return withFittingNode(node, [&](const cudaKernelNodeParams *fitting) {
    return cudaGraphExecKernelNodeSetParams(graph, changed, fitting);
  });
}

cudaError_t __hone_v4_cudaGraphAddNode(cudaGraphNode_t *added, cudaGraph_t graph,
                                       const cudaGraphNode_t *dependencies, const cudaGraphEdgeData *edges,
                                       size_t count, cudaGraphNodeParams *node) {
  return withFittingNode(node, [&](cudaGraphNodeParams *fitting) {
    return cudaGraphAddNode(added, graph, dependencies, edges, count, fitting);
  });
}

cudaError_t __hone_v4_cudaGraphNodeSetParams(cudaGraphNode_t changed, cudaGraphNodeParams *node) {
  return withFittingNode(
      node, [&](cudaGraphNodeParams *fitting) { return cudaGraphNodeSetParams(changed, fitting); });
}

cudaError_t __hone_v4_cudaGraphExecNodeSetParams(cudaGraphExec_t graph, cudaGraphNode_t changed,
                                                 cudaGraphNodeParams *node) {
  return withFittingNode(node, [&](cudaGraphNodeParams *fitting) {
    return cudaGraphExecNodeSetParams(graph, changed, fitting);
  });
}

/// Called by the object's constructor, which the dynamic loader runs under its lock.
void __hone_v4_register(HoneObject *object) {
  object->next = program.objects;
  __atomic_store_n(&program.objects, object, __ATOMIC_RELEASE);
}

/// Likewise, if its device code has any.
void __hone_v4_noteRecursion() { hasRecursion = true; }

/// Called by a later constructor of each object.
void __hone_v4_start() {
  if (!hasStarted)
    tell(&HoneRuntime::start);
  hasStarted = true;
}

/// Called by the object's destructor.
void __hone_v4_unregister() {
  if (const HoneRuntime *found = loadedRuntime())
    found->unload(&program);
}
}
