// With --default-stream=per-thread, programs call cudaMemcpy_ptds, cudaLaunchKernel_ptsz and so on. Each is
// the plain call with another meaning of stream 0. An indirect function lets a template stand behind a C
// name.

#include "emulator/api/call.h"

#include <utility>

extern "C" cudaError_t __cudaLaunchKernel(cudaKernel_t, dim3, dim3, void **, size_t, cudaStream_t);

namespace {

using hone::emulator::thisThread;

template <auto Call, class = decltype(Call)> struct PerThread;

template <auto Call, class... Arguments> struct PerThread<Call, cudaError_t (*)(Arguments...)> {
  static cudaError_t call(Arguments... arguments) {
    const bool outer = std::exchange(thisThread.defaultStreamIsPerThread, true);
    const cudaError_t status = Call(arguments...);
    thisThread.defaultStreamIsPerThread = outer;
    return status;
  }
};

} // namespace

#define RUNTIME_CALL(name)
#define PER_THREAD_CALL(name, suffix)                                                                        \
  extern "C" decltype(name) *resolve_##name() { return PerThread<name>::call; }                              \
  extern "C" [[gnu::ifunc("resolve_" #name)]] decltype(name) name##suffix;
#include "runtime_calls.inc"
