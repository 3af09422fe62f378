// The code that honecc links into every object. It needs only libc and cudart, and makes the program's own
// call whenever the runtime is absent or declines. honecc turns each definition into a hidden COMDAT, so
// nothing here is static, and every name carries the interface's version.

#include "shim/interface.h"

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
}

namespace hone_shim_v1 {

HoneProgramV1 program = {nullptr, cudaGetDriverEntryPointByVersion, cudaGetFuncBySymbol};
const HoneRuntimeV1 *runtime;
bool searched;

const HoneRuntimeV1 *loadedRuntime() { return __atomic_load_n(&runtime, __ATOMIC_ACQUIRE); }

/// Threads that race here all find the same library.
const HoneRuntimeV1 *findRuntime() {
  if (__atomic_load_n(&searched, __ATOMIC_ACQUIRE) || !program.objects || !&dlopen)
    return loadedRuntime();
  const char *chosen = secure_getenv("HONE_RUNTIME");
  constexpr int flags = RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE;
  void *library = dlopen(chosen && *chosen ? chosen : program.objects->runtimePath, flags);
  if (!library && !(chosen && *chosen))
    library = dlopen("libhone_runtime.so.1", flags);
  if (void *entry = library ? dlsym(library, "hone_runtime_v1") : nullptr)
    __atomic_store_n(&runtime, reinterpret_cast<decltype(&hone_runtime_v1)>(entry)(), __ATOMIC_RELEASE);
  __atomic_store_n(&searched, true, __ATOMIC_RELEASE);
  return loadedRuntime();
}

bool launchVariant(const void *function, void **arguments, cudaLaunchConfig_t config, bool cooperative,
                   cudaStream_t defaultStream) {
  const HoneRuntimeV1 *found = findRuntime();
  if (!config.stream)
    config.stream = defaultStream;
  const HoneLaunchV1 launch = {function, arguments, config, cooperative};
  return found && found->launch(&program, &launch);
}

template <class Wait> cudaError_t observe(cudaStream_t stream, Wait wait) {
  const HoneRuntimeV1 *found = loadedRuntime();
  if (!found)
    return wait();
  const uint64_t ticket = found->beginWait();
  const cudaError_t status = wait();
  if (status == cudaSuccess)
    found->endWait(ticket, stream);
  return status;
}

} // namespace hone_shim_v1

using namespace hone_shim_v1;

#define HONE_LAUNCH(call, cooperative, defaultStream)                                                        \
  cudaError_t __hone_v1_##call(const void *function, dim3 grid, dim3 block, void **arguments,                \
                               size_t sharedBytes, cudaStream_t stream) {                                    \
    if (launchVariant(function, arguments, {grid, block, sharedBytes, stream, nullptr, 0}, cooperative,      \
                      defaultStream))                                                                        \
      return cudaSuccess;                                                                                    \
    return call(function, grid, block, arguments, sharedBytes, stream);                                      \
  }

#define HONE_LAUNCH_EX(call, defaultStream)                                                                  \
  cudaError_t __hone_v1_##call(const cudaLaunchConfig_t *config, const void *function, void **arguments) {   \
    if (config && launchVariant(function, arguments, *config, false, defaultStream))                         \
      return cudaSuccess;                                                                                    \
    return call(config, function, arguments);                                                                \
  }

extern "C" {

HONE_LAUNCH(cudaLaunchKernel, false, cudaStreamLegacy)
HONE_LAUNCH(cudaLaunchKernel_ptsz, false, cudaStreamPerThread)
HONE_LAUNCH(cudaLaunchCooperativeKernel, true, cudaStreamLegacy)
HONE_LAUNCH(cudaLaunchCooperativeKernel_ptsz, true, cudaStreamPerThread)
HONE_LAUNCH_EX(cudaLaunchKernelExC, cudaStreamLegacy)
HONE_LAUNCH_EX(cudaLaunchKernelExC_ptsz, cudaStreamPerThread)

cudaError_t __hone_v1_cudaDeviceSynchronize() {
  return observe(nullptr, [] { return cudaDeviceSynchronize(); });
}

cudaError_t __hone_v1_cudaStreamSynchronize(cudaStream_t stream) {
  return observe(stream ? stream : cudaStreamLegacy, [stream] { return cudaStreamSynchronize(stream); });
}

cudaError_t __hone_v1_cudaStreamSynchronize_ptsz(cudaStream_t stream) {
  return observe(stream ? stream : cudaStreamPerThread,
                 [stream] { return cudaStreamSynchronize_ptsz(stream); });
}

/// Called by the object's constructor, which the dynamic loader runs under its lock.
void __hone_v1_register(HoneObjectV1 *object) {
  object->next = program.objects;
  __atomic_store_n(&program.objects, object, __ATOMIC_RELEASE);
}

/// Called by the object's destructor.
void __hone_v1_unregister() {
  if (const HoneRuntimeV1 *found = loadedRuntime())
    found->unload(&program);
}
}
