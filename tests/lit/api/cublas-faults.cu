// A routine that leaves its memory fails as a kernel would, and what the emulator lacks is refused by name.
// NOT ON A GPU: it checks the emulator's messages.
// REQUIRES: cublas
// RUN: rm -rf %t && mkdir %t && cd %t && export HONE_EMULATOR_DEVICES=2
// The program is bound at load, and its RPATH leads to another library of that name.
// RUN: g++ -shared -x c++ /dev/null -Wl,-soname,libcublas.so.13 -o libcublas.so.13
// RUN: nvcc -c %s -o program.o
// RUN: nvcc -cudart shared program.o -L%lib/emulator -l:libcublas.so.13 -Xlinker -z,now,--disable-new-dtags,-rpath=%t -o program
// RUN: %emulate ./program 2>&1 | FileCheck %s
// RUN: not %emulate ./program missing 2>&1 | FileCheck --check-prefix=MISSING %s
// A static cuBLAS is replaced too. A toolkit need not have one, so this one's calls all fail.
// RUN: for name in Create_v2 Destroy_v2 SetStream_v2 Sscal_v2 Saxpy_v2 Dcopy_v2 Sgemm_v2 Sgemm_v2_64 SgemmBatched \
// RUN:   SgetrfBatched; do echo "int cublas$name() { return 1; }"; done | gcc -O2 -c -x c - -o static.o
// RUN: g++ program.o static.o -L%cuda/lib64 -lcudart_static -o static
// RUN: %emulate ./static 2>&1 | FileCheck %s

#include "../Inputs/expect.h"

#include <cublas_v2.h>
#include <dlfcn.h>

cublasHandle_t handle;
const float one = 1;

template <class Call> void expectFault(cudaError_t error, Call call) {
  float *x;
  SUCCEEDS(cudaMalloc(&x, 16 * sizeof *x));
  SUCCEEDS(call(x));
  EXPECT_EQ(cudaDeviceSynchronize(), error);
  EXPECT_EQ(cublasSscal(handle, 1, &one, x, 1), CUBLAS_STATUS_EXECUTION_FAILED);
  SUCCEEDS(cudaDeviceReset());
}

/// A routine runs on its own device wherever its graph is launched, and goes when that device is reset.
void checkGraphOfAnotherDevice() {
  float *x;
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  SUCCEEDS(cudaSetDevice(1));
  SUCCEEDS(cudaMalloc(&x, sizeof *x));
  SUCCEEDS(cudaStreamCreate(&stream));
  SUCCEEDS(cublasSetStream(handle, stream));
  SUCCEEDS(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  SUCCEEDS(cublasSscal(handle, 1, &one, x, 1));
  SUCCEEDS(cudaStreamEndCapture(stream, &graph));
  SUCCEEDS(cudaSetDevice(0));
  SUCCEEDS(cudaGraphInstantiate(&executable, graph));
  SUCCEEDS(cudaGraphLaunch(executable, nullptr));
  SUCCEEDS(cudaDeviceSynchronize());
  SUCCEEDS(cudaSetDevice(1));
  SUCCEEDS(cudaDeviceReset());
  SUCCEEDS(cudaSetDevice(0));
  EXPECT_EQ(cudaGraphLaunch(executable, nullptr), cudaErrorInvalidResourceHandle);
}

int main(int count, char **) {
  SUCCEEDS(cublasCreate(&handle));
  // Opened by its path, the other library is the emulator's too, with what cuSOLVER needs of it.
  void *library = dlopen("./libcublas.so.13", RTLD_NOW);
  EXPECT(dlsym(library, "cublasCreate_v2") && dlsym(library, "cublasSetEnvironmentMode"));
  // MISSING: hone: the emulator does not support cublasSgetrfBatched
  if (count > 1)
    cublasSgetrfBatched(handle, 0, nullptr, 1, nullptr, nullptr, 0);

  constexpr auto N = CUBLAS_OP_N;
  // CHECK: hone: cublasSgemm_v2: B spans 76 bytes at 0x{{.*}}, but its allocation ends after 64
  expectFault(cudaErrorIllegalAddress,
              [](float *x) { return cublasSgemm(handle, N, N, 4, 4, 4, &one, x, 4, x, 5, &one, x, 4); });
  // CHECK-NEXT: hone: cublasSgemm_v2_64: C spans {{[0-9]+}} bytes
  expectFault(cudaErrorIllegalAddress, [](float *x) {
    constexpr int64_t huge = INT64_MAX;
    return cublasSgemm_64(handle, N, N, huge, huge, 0, &one, x, huge, x, 1, &one, x, huge);
  });
  // CHECK-NEXT: hone: cublasSaxpy_v2: x spans 4 bytes at 0x{{.*}}, which is not memory that the device can use
  expectFault(cudaErrorIllegalAddress, [](float *x) { return cublasSaxpy(handle, 1, &one, &one, 1, x, 1); });
  // CHECK-NEXT: hone: cublasSgemmBatched: a pointer to C spans 8 bytes
  expectFault(cudaErrorIllegalAddress, [](float *x) {
    return cublasSgemmBatched(handle, N, N, 1, 1, 1, &one, &x, 1, &x, 1, &one, &x, 1, 1);
  });
  // CHECK-NEXT: hone: cublasDcopy_v2: x spans 8 bytes at 0x{{.*}}, which is not a multiple of 8
  expectFault(cudaErrorMisalignedAddress, [](float *x) {
    return cublasDcopy(handle, 1, reinterpret_cast<double *>(x + 1), 1, reinterpret_cast<double *>(x), 1);
  });
  checkGraphOfAnotherDevice();
  SUCCEEDS(cublasDestroy(handle));
  EXPECT_EQ(cublasSetStream(handle, nullptr), CUBLAS_STATUS_NOT_INITIALIZED);
}
