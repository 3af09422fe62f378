// The command lines with which torch.utils.cpp_extension builds an extension, and Python loads it.
// NOT ON A GPU: it is a library.
// RUN: rm -rf %t && mkdir -p %t/torch/include && cd %t
// RUN: %lib/bin/nvcc --generate-dependencies-with-compile --dependency-output kernel.cuda.o.d -ccbin gcc \
// RUN:   -DTORCH_EXTENSION_NAME=extension -DTORCH_API_INCLUDE_EXTENSION_H '-DPYBIND11_COMPILER_TYPE="_gcc"' \
// RUN:   -isystem torch/include -isystem %cuda/include -D_GLIBCXX_USE_CXX11_ABI=1 -D__CUDA_NO_HALF_OPERATORS__ \
// RUN:   -D__CUDA_NO_HALF_CONVERSIONS__ -D__CUDA_NO_BFLOAT16_CONVERSIONS__ -D__CUDA_NO_HALF2_OPERATORS__ \
// RUN:   --expt-relaxed-constexpr -gencode=arch=compute_80,code=compute_80 -gencode=arch=compute_80,code=sm_80 \
// RUN:   --compiler-options "'-fPIC'" -O3 --use_fast_math --threads 4 -std=c++17 -c %s -o kernel.cuda.o
// RUN: grep '^kernel.cuda.o :' kernel.cuda.o.d
// RUN: c++ kernel.cuda.o -shared -L%cuda/lib64 -L%cuda/lib -lcudart -o extension.so
// RUN: env HONE_SPECIALIZE=eager HONE_CACHE_DIR=%t/cache %emulate --report=report.json /usr/bin/python3 \
// RUN:   -c 'import ctypes; print(ctypes.CDLL("./extension.so").extension(4))' | grep -x 21
// RUN: grep '"specialized-' report.json
#include <cuda_bf16.h>
#include <cuda_fp16.h>

static_assert(sizeof PYBIND11_COMPILER_TYPE == 5);

__global__ void divide(int *out, __half value, int divisor) { *out = __half2int_rn(value) / divisor; }

extern "C" int TORCH_EXTENSION_NAME(int divisor) {
  int result = 0, *out = nullptr;
  cudaMalloc(&out, sizeof result);
  divide<<<1, 1>>>(out, __float2half(84), divisor);
  cudaMemcpy(&result, out, sizeof result, cudaMemcpyDeviceToHost);
  return result;
}
