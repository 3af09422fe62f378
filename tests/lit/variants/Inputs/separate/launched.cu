// An archive's member that only host code refers to.
__global__ void store(int *out, int value) { *out = value; }
