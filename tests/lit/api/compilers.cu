// NVRTC and nvJitLink are asked to keep the PTX in their cubins, however the program reaches them, and a cubin
// that was linked from several such texts runs. A toolkit need not have the two, so these only print options.
// NOT ON A GPU: it checks what the emulator adds.
// A sanitizer stands in front of dlopen, so that $ORIGIN is its own folder.
// UNSUPPORTED: sanitizer
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: for name in nvrtc.so.13 nvrtc.so.12 nvJitLink.so.13; do \
// RUN:   g++ -x c++ -DCOMPILER -shared -fPIC %s -Wl,-soname,lib$name -o lib$name || exit; done
// RUN: for part in CALLER CALLEE; do nvcc -arch=sm_90 -cubin -rdc=true -Xptxas=-lineinfo -D$part %s -o $part.cubin || exit; done
// RUN: nvlink -arch=sm_90 CALLER.cubin CALLEE.cubin -o linked.cubin
// RUN: nvcc -x c++ -cudart shared %s -o program
// RUN: %emulate ./program | FileCheck --match-full-lines %s

#if defined(CALLER)

__device__ int answer();
extern "C" __global__ void ask(int *result) { *result = answer(); }

#elif defined(CALLEE)

__device__ int answer() { return 42; }

#elif defined(COMPILER)

#include <cstdio>

extern "C" int nvrtcCompileProgram(void *, int count, const char *const *options) {
  for (int index = 0; index < count; ++index)
    std::printf("%s%c", options[index], index + 1 < count ? ' ' : '\n');
  return 0;
}
extern "C" [[gnu::alias("nvrtcCompileProgram")]] decltype(nvrtcCompileProgram) nvJitLinkCreate,
    __nvJitLinkCreate_13_0;

#else

#include "../Inputs/expect.h"

#include <cuda_runtime_api.h>
#include <dlfcn.h>

void call(void *library, const char *name, const char *option) {
  SUCCEEDS(reinterpret_cast<int (*)(void *, int, const char **)>(dlsym(library, name))(nullptr, 1, &option));
}

int main() {
  // $ORIGIN is the folder of whoever calls dlopen, and RTLD_NEXT starts behind whoever calls dlsym.
  void *nvrtc = dlopen("./libnvrtc.so.13", RTLD_NOW),
       *linker = dlopen("$ORIGIN/libnvJitLink.so.13", RTLD_NOW);
  // CHECK: -first --ptxas-options=-lineinfo
  call(nvrtc, "nvrtcCompileProgram", "-first");
  // CHECK-NEXT: -second --ptxas-options=-lineinfo
  call(RTLD_NEXT, "nvrtcCompileProgram", "-second");
  // CHECK-NEXT: -G
  call(nvrtc, "nvrtcCompileProgram", "-G");
  // CHECK-NEXT: -older
  call(dlopen("./libnvrtc.so.12", RTLD_NOW), "nvrtcCompileProgram", "-older");
  // CHECK-NEXT: -lto -Xptxas=-lineinfo
  call(linker, "__nvJitLinkCreate_13_0", "-lto");
  EXPECT(!dlsym(nvrtc, "nvrtcAbsent") && dlerror());

  cudaLibrary_t library;
  cudaKernel_t kernel;
  void *result = nullptr, *arguments[] = {&result};
  SUCCEEDS(cudaMallocManaged(&result, sizeof(int)));
  SUCCEEDS(cudaLibraryLoadFromFile(&library, "linked.cubin", nullptr, nullptr, 0, nullptr, nullptr, 0));
  SUCCEEDS(cudaLibraryGetKernel(&kernel, library, "ask"));
  SUCCEEDS(cudaLaunchKernel(kernel, 1, 1, arguments, 0, nullptr));
  SUCCEEDS(cudaDeviceSynchronize());
  EXPECT_EQ(*static_cast<int *>(result), 42);
}

#endif
