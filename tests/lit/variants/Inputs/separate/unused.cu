// An archive's member that nothing refers to.
__device__ int unused(int value) { return value + 1; }
