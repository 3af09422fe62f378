// Included before every CUDA source, as nvcc includes cuda_runtime.h.
#pragma once

#include <__clang_cuda_runtime_wrapper.h>

#undef __CUDACC__
#define __CUDACC__ 1
