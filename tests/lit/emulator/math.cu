// CUDA's math library leans on rounding modes, bit tricks and approximations, and must meet its bounds.
// RUN: nvcc -cudart shared %s -o %t && %emulate %t

#include "Inputs/managed.cuh"

#include <cmath>
#include <limits>

constexpr int functions = 10, samples = 2048;

template <class T> __host__ __device__ void evaluate(T x, T *results) {
  const T size = std::fabs(x), small = std::fmod(x, T(20));
  const T values[functions] = {
      std::sin(x),           std::tan(x),          std::exp(small), std::log(size),   std::cbrt(x),
      std::pow(size, T(.3)), std::atan2(x, small), std::erf(small), std::tanh(small), small};
  for (int index = 0; index < functions; ++index)
    results[index] = values[index];
}

template <class T> __global__ void evaluateAll(const T *inputs, T *results) {
  const int sample = blockIdx.x * blockDim.x + threadIdx.x;
  evaluate(inputs[sample], results + sample * functions);
}

template <class T> void check() {
  T *inputs = managed<T>(samples), *results = managed<T>(samples * functions);
  for (int sample = 0; sample < samples; ++sample)
    inputs[sample] = std::ldexp(drand48() - 0.5, sample % 60 - 20);
  evaluateAll<<<samples / 128, 128>>>(inputs, results);
  finish();
  for (int sample = 0; sample < samples; ++sample) {
    T expected[functions];
    evaluate(inputs[sample], expected);
    for (int index = 0; index < functions; ++index)
      EXPECT(std::fabs(results[sample * functions + index] - expected[index]) <=
             5 * std::numeric_limits<T>::epsilon() * std::fabs(expected[index]));
  }
}

int main() {
  check<float>();
  check<double>();
}
