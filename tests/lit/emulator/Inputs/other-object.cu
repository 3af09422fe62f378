__device__ int total = 1000;
__constant__ int factor = 3;

static __device__ int own = 20;

__device__ int scaled(int value) { return value * factor + own++; }
