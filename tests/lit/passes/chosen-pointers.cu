// A choice between a local table and other memory reads the one that was chosen.
// RUN: honecc -O2 %s -o %t && %emulate %t
// RUN: env HONE_SPECIALIZE=eager %emulate %t
// Before sm_90, the first shared variable has the address 0.
// RUN: env HONE_EMULATOR_ARCH=sm_80 %emulate %t

__host__ __device__ int choose(const int *other, int t, int i) {
  const int table[4] = {11, 22, 33, 44};
  const int *fixed = t % 2 ? &table[1] : &other[t];
  return *fixed + table[i];
}

__global__ void orShared(int *out, int i) {
  __shared__ int row[32];
  row[threadIdx.x] = out[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = choose(row, threadIdx.x, i);
}

__global__ void orGlobal(int *out, const int *maybe) {
  const int table[4] = {11, 22, 33, 44}, t = threadIdx.x;
  out[t] = *(t % 3 ? &table[t % 4] : &out[t]) + *(t > 40 ? &maybe[t] : &out[t]);
}

int main() {
  int *out, before[32];
  cudaMallocManaged(&out, sizeof before);
  for (int t = 0; t < 32; ++t)
    out[t] = before[t] = 100 * t;
  orShared<<<1, 32>>>(out, 2);
  orGlobal<<<1, 32>>>(out, nullptr);
  int wrong = cudaDeviceSynchronize() != cudaSuccess;
  for (int t = 0; t < 32; ++t) {
    const int first = choose(before, t, 2);
    wrong += out[t] != first + (t % 3 ? 11 * (t % 4 + 1) : first);
  }
  return wrong;
}
