// Nothing goes to the stack for being passed on: a struct parameter, by reference or by value, an array, or what
// a lambda captures.
// RUN: honecc -arch=sm_90 -ptx %s -o - | FileCheck %s --implicit-check-not=.local --implicit-check-not=call
// RUN: honecc -arch=sm_90 -ptx %s -o - --hone-disable=inline-large | grep st.local
// CHECK-COUNT-6: .entry

struct Settings {
  float weights[200];
};

template <int depth> __device__ __forceinline__ float mix(float x, const float *weights) {
  if constexpr (depth == 0)
    return x * weights[static_cast<int>(x) & 127] + 1;
  else
    return mix<depth - 1>(mix<depth - 1>(x, weights), weights + 1);
}

__device__ float large(float x, const Settings &settings) { return mix<9>(x, settings.weights); }

__global__ void first(float *out, Settings settings) { out[0] = large(out[1], settings); }
__global__ void second(float *out, Settings settings) { out[2] = large(out[3], settings); }

__device__ float pick(Settings settings, int at) { return settings.weights[at]; }
__global__ void byValue(float *out, Settings settings) { out[0] = pick(settings, blockIdx.x); }
__global__ void gridConstant(float *out, const __grid_constant__ Settings settings) {
  out[0] = pick(settings, blockIdx.x);
}

template <int times, class Step> __device__ void repeat(const Step &step) {
  step(times);
  if constexpr (times > 1)
    repeat<times - 1>(step);
}

__global__ void captures(float *out, const float *weights) {
  float sums[2] = {};
  const auto step = [&](int turn) { sums[turn % 2] = mix<8>(sums[turn % 2] + out[turn], weights); };
  repeat<3>(step);
  repeat<3>(step);
  out[0] = sums[0] - sums[1];
}

// Together these pass the limit on a kernel's size, until the first have been simplified.
__device__ __forceinline__ float shrinks(float x, const float *weights) {
  const int modes[2] = {0, 1};
  const auto step = [&](int turn) { x = modes[turn / 4] ? mix<10>(x, weights) : x * weights[turn]; };
  repeat<1>(step);
  return x;
}

template <int... copies> __global__ void shrinking(float *out, const float *weights) {
  ((out[copies] = shrinks(out[copies], weights)), ...);
}
template __global__ void shrinking<0, 1, 2, 3, 4, 5, 6>(float *, const float *);
