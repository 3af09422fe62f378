// A kernel that cannot fit 64 registers does not cost its neighbours their twins for large blocks.
// RUN: mkdir -p %t.dir
// RUN: honecc -gencode arch=compute_90a,code=sm_90a -fatbin --keep --keep-dir %t.dir %s -o %t
// RUN: llvm-nm %t.dir/*.cubin | FileCheck %s --implicit-check-not='T wide{{.}}'
// CHECK: T manyRegisters{{$}}
// CHECK: T manyRegisters{{.+}}
// CHECK: T wide{{$}}

#define EIGHT(i)                                                                                             \
  "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3]), "+f"(sums[i + 4]),                 \
      "+f"(sums[i + 5]), "+f"(sums[i + 6]), "+f"(sums[i + 7])
#define TEN(d) "%" #d "0,%" #d "1,%" #d "2,%" #d "3,%" #d "4,%" #d "5,%" #d "6,%" #d "7,%" #d "8,%" #d "9,"

extern "C" __global__ void wide(float *out, unsigned long long descriptor) {
  float sums[64] = {};
  asm volatile("wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {" TEN() TEN(1)
                   TEN(2) TEN(3) TEN(4)
                       TEN(5) "%60,%61,%62,%63}, %64, %64, 1, 1, 1, 0, 0;"
                              "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
               : EIGHT(0), EIGHT(8), EIGHT(16), EIGHT(24), EIGHT(32), EIGHT(40), EIGHT(48), EIGHT(56)
               : "l"(descriptor));
#pragma unroll
  for (int i = 0; i < 64; ++i)
    out[i * 128 + threadIdx.x] = sums[i];
}

extern "C" __global__ void manyRegisters(float *values) {
  float own[90];
#pragma unroll
  for (int i = 0; i < 90; ++i)
    own[i] = values[i * 1024 + threadIdx.x];
  __syncthreads();
#pragma unroll
  for (int i = 0; i < 90; ++i)
    values[i * 1024 + threadIdx.x] = own[89 - i];
}
