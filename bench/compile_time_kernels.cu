// For compile_time.py: kernels whose cost is in the optimiser and ptxas, and not in headers.
#define FOUR(x) x x x x

/// Integer code that is written out in full, as in a hash function.
__global__ void mix(unsigned *state) {
  unsigned a = state[threadIdx.x], b = state[1], c = state[2];
  FOUR(FOUR(FOUR(FOUR(FOUR(a += b ^ (c >> 3); b += a + (c << 5); c += b & a;)))))
  state[threadIdx.x] = a ^ b ^ c;
}

/// The same in floating point, as from a generator of code.
__global__ void react(double *state) {
  double a = state[threadIdx.x], b = state[1], c = state[2];
  FOUR(FOUR(FOUR(FOUR(FOUR(a = a * b + c; b = b * 0.75 - a; c += a * c;) a = exp(b);))))
  state[threadIdx.x] = a + b + c;
}

/// Many instances of a small kernel.
template <int Taps>
__global__ void filter(float *out, const float *in, const float *weights, int rows, int width) {
  const int at = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int row = 0; row < rows; ++row)
    for (int tap = 0; tap < Taps; ++tap)
      sum += in[at + row * width + tap] * weights[row * Taps + tap];
  out[at] = sinf(sum);
}

template <int Taps> void launchAll(float *data) {
  filter<Taps><<<1, 1>>>(data, data, data, 1, 1);
  if constexpr (Taps > 1)
    launchAll<Taps - 1>(data);
}

template void launchAll<32>(float *);
