// A struct parameter that a large function only reads is not copied to each thread's stack.
// RUN: honecc -arch=sm_90 -ptx %s -o - | FileCheck %s --implicit-check-not=.local
// RUN: honecc -arch=sm_90 -ptx %s -o - --hone-disable=inline-parameter-readers | grep st.local
// CHECK-COUNT-2: .entry

struct Settings {
  float weights[200];
};

template <int depth> __device__ __forceinline__ float mix(float x, const float *weights) {
  if constexpr (depth == 0)
    return x * weights[static_cast<int>(x) & 127] + 1;
  else
    return mix<depth - 1>(mix<depth - 1>(x, weights), weights + 1);
}

__device__ float large(float x, const Settings &settings) { return mix<10>(x, settings.weights); }

__global__ void first(float *out, Settings settings) { out[0] = large(out[1], settings); }
__global__ void second(float *out, Settings settings) { out[2] = large(out[3], settings); }
