// An access through a cast is as wide as under nvcc, whatever the array is declared as.
// RUN: honecc -arch=sm_90 -ptx %s -o - | FileCheck %s
// RUN: honecc -arch=sm_90 -cudart shared %s -o %t && %emulate %t
// ON A GPU: -O2

// CHECK-LABEL: .entry {{.*}}wide
// CHECK-NOT: {{(shared|global)\.[bu]8}}
// CHECK-DAG: st.shared.v4
// CHECK-DAG: ld.shared.v4
// CHECK-NOT: {{(shared|global)\.[bu]8}}
// CHECK-LABEL: .entry {{.*}}unaligned

#include <cstdio>

struct Record {
  char bytes[64];
};
struct __attribute__((packed)) Packed {
  char tag;
  int value;
};

template <class T> __device__ T &view(float &place) { return reinterpret_cast<T &>(place); }

__global__ void wide(const Record *record, int at, float *out) {
  extern __shared__ char dynamic[];
  __shared__ volatile float odd;
  __shared__ float tile[9];
  odd = 1;
  *reinterpret_cast<float *>(&dynamic[at]) = *reinterpret_cast<const float *>(&record->bytes[at]);
  *reinterpret_cast<float4 *>(&tile[at]) = make_float4(at, 2, 3, 4);
  __syncthreads();
  const float4 quad = reinterpret_cast<float4 &>(tile[at]);
  *out = quad.x + quad.y + quad.z + view<float4>(tile[at]).w + odd + *(float *)(dynamic + at);
}

__global__ void unaligned(int at, float *out) {
  __shared__ char buffer[32];
  reinterpret_cast<Packed *>(&buffer[at])->value = 100;
  __syncthreads();
  *out += reinterpret_cast<Packed *>(&buffer[at])->value;
}

int main() {
  Record *record;
  float *out;
  cudaMallocManaged(&record, sizeof *record);
  cudaMallocManaged(&out, sizeof *out);
  reinterpret_cast<float *>(record->bytes)[1] = 20;
  wide<<<1, 1, 64>>>(record, 4, out);
  unaligned<<<1, 1>>>(2, out);
  const bool isRight = cudaDeviceSynchronize() == cudaSuccess && *out == 134;
  std::puts(isRight ? "PASS" : "FAIL");
  return !isRight;
}
