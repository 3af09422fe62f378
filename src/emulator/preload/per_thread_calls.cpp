// With --default-stream=per-thread, programs call cudaMemcpy_ptds, cudaLaunchKernel_ptsz and so on.
// An indirect function lets a template stand behind a C
// name.

#include "emulator/api/runtime/per_thread.h"

extern "C" cudaError_t __cudaLaunchKernel(cudaKernel_t, dim3, dim3, void **, size_t, cudaStream_t);

using hone::emulator::PerThread;

#define LIBRARY_CALL(name)
#define PER_THREAD_CALL(name, suffix)                                                                        \
  extern "C" decltype(name) *resolve_##name() { return PerThread<name>::call; }                              \
  extern "C" [[gnu::ifunc("resolve_" #name)]] decltype(name) name##suffix;
#include "runtime_calls.inc"
