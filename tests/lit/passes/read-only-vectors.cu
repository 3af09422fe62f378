// __ldg of a vector stays one read-only load.
// RUN: honecc -ptx %s -o - | FileCheck %s
// CHECK-COUNT-2: ld.global.nc.v{{[24]}}.b{{32|64}}
__global__ void copy(const float4 *in, float4 *out) {
  out[0] = __ldg(in + 1);
  out[5] = __ldg(in);
}
