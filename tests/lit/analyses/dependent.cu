// Kernels that miss a level of independence, most of them by little, and the reason that each is given.
// NOT ON A GPU: it looks at the compiler's analyses
// RUN: %build && %variants
// RUN: %print-independence | FileCheck %s

#define KERNEL(name) extern "C" __global__ void name(int *in, int *out, int n)
#define POSITION(axis) static_cast<int>(blockIdx.axis * blockDim.axis + threadIdx.axis)

// CHECK-LABEL: kernel offByOne
// CHECK-NEXT: level: warps whole
// CHECK-NEXT: two threads may write the same address: store
KERNEL(offByOne) {
  if (POSITION(x) <= n)
    out[POSITION(y) * n + POSITION(x)] = in[POSITION(x)];
}

// CHECK-LABEL: kernel inPlace
// CHECK-NEXT: level: warps whole
// CHECK-NEXT: a thread may read what another writes: {{.*}} load
KERNEL(inPlace) { out[POSITION(x)] += out[POSITION(x) + 1]; }

// CHECK-LABEL: kernel overlapping
// CHECK-NEXT: level: warps whole
// CHECK-NEXT: a buffer that it writes may overlap another
KERNEL(overlapping) { out[POSITION(x)] = in[POSITION(x) + 1]; }

// CHECK-LABEL: kernel blockStride
// CHECK-NEXT: level: warps whole
// CHECK-NEXT: two threads may write the same address
KERNEL(blockStride) {
  for (int i = POSITION(x); i < 1000 * n; i += blockDim.x)
    out[i] = in[i];
}

// CHECK-LABEL: kernel halves
// CHECK-NEXT: level: warps whole
// CHECK-NEXT: two threads may write the same address
KERNEL(halves) { out[POSITION(x) / 2] = in[POSITION(x)]; }

// Thread 4 comes back to element 0.
// CHECK-LABEL: kernel wraps
// CHECK-NEXT: level: warps whole
KERNEL(wraps) {
  if (in[POSITION(x)] == -1)
    out[static_cast<unsigned>(POSITION(x)) << 30] = 1;
}

// CHECK-LABEL: kernel scatter
// CHECK-NEXT: level: warps whole
KERNEL(scatter) { out[in[POSITION(x)] & 255] = n; }

// CHECK-LABEL: kernel mixedAtomics
// CHECK-NEXT: level: warps whole
// CHECK-NEXT: two threads may write the same address: {{.*}}atomicrmw max
KERNEL(mixedAtomics) {
  atomicAdd(out, in[POSITION(x)]);
  atomicMax(out, n);
}

// CHECK-LABEL: kernel readsItsSum
// CHECK-NEXT: level: warps whole
// CHECK-NEXT: a thread may read what another writes
KERNEL(readsItsSum) { atomicAdd(out, out[POSITION(x)]); }

// CHECK-LABEL: kernel floatSum
// CHECK-NEXT: level: warps whole
// CHECK-NEXT: another order of its floating-point atomics would change their sum
KERNEL(floatSum) { atomicAdd(reinterpret_cast<float *>(out), in[POSITION(x)]); }

__device__ __noinline__ int next(const int *data, int i) { return data[i + 1]; }

// CHECK-LABEL: kernel readsInCall
// CHECK-NEXT: level: warps whole
// CHECK-NEXT: a call may read what another thread writes
KERNEL(readsInCall) { out[POSITION(x)] = next(out, POSITION(x)); }

// CHECK-LABEL: kernel shuffles
// CHECK-NEXT: level: warps whole
// CHECK-NEXT: its threads work together: {{.*}}shfl
KERNEL(shuffles) { out[POSITION(x)] = __shfl_xor_sync(~0U, in[POSITION(x)], 1); }

// CHECK-LABEL: kernel reduction
// CHECK-NEXT: level: blocks whole
// CHECK-NEXT: its threads work together: {{.*}}barrier
// CHECK-NOT: no merging
KERNEL(reduction) {
  __shared__ int sums[64];
  sums[threadIdx.x] = in[POSITION(x)];
  for (unsigned half = 32; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half)
      sums[threadIdx.x] += sums[threadIdx.x + half];
  }
  if (threadIdx.x == 0)
    out[blockIdx.x] = sums[0];
}

// CHECK-LABEL: kernel waitsForWarp
// CHECK-NEXT: level: blocks whole
// CHECK: no merging of warps, as its threads may wait for each other
KERNEL(waitsForWarp) {
  __shared__ volatile int ready;
  if (threadIdx.x == 0)
    ready = 0;
  __syncthreads();
  if (threadIdx.x == 32)
    ready = 1;
  while (threadIdx.x == 0 && !ready) {
  }
  out[POSITION(x)] = in[POSITION(x)];
}

// CHECK-LABEL: kernel waitsForBlock
// CHECK-NEXT: level: nothing
// CHECK-NEXT: its threads may wait for each other
KERNEL(waitsForBlock) {
  while (*static_cast<volatile int *>(in) == -1) {
  }
  out[POSITION(x)] = n;
}

__device__ __noinline__ int position() { return POSITION(x); }

// CHECK-LABEL: kernel asksInCall
// CHECK-NEXT: level: nothing
// CHECK-NEXT: a call or inline PTX may ask which thread it is
KERNEL(asksInCall) { out[position()] = in[0]; }

int main() {
  int *in, *out;
  for (int **buffer : {&in, &out}) {
    cudaMalloc(buffer, 1 << 18);
    cudaMemset(*buffer, 0, 1 << 18);
  }
  offByOne<<<dim3(4, 3), dim3(16, 4)>>>(in, out, 50);
  inPlace<<<3, 64>>>(in, out, 50);
  overlapping<<<3, 64>>>(out, out, 50);
  for (auto kernel : {blockStride, halves, wraps, scatter, mixedAtomics, readsItsSum, floatSum, readsInCall,
                      shuffles, reduction, waitsForWarp, waitsForBlock, asksInCall})
    kernel<<<3, 64>>>(in, out, 50);
  return cudaDeviceSynchronize();
}
