#include <cuda_runtime.h>

#ifdef __CUDACC_RDC__
__device__ int scale(int value);
#else
#include "scale.cu"
#endif

__global__ void compute(int *out, int divisor) { *out = scale(*out) / divisor; }

void launch(int *out) { compute<<<1, 1>>>(out, 2); }
