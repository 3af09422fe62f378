// cuRAND's generators in device code give the sequences that its library computes on the host, and so do the
// library's own generators for the device.
// RUN: nvcc -cudart shared %s -l:libcurand.so.10 -Xlinker -rpath=%cuda/lib64 -o %t.nvcc && %emulate %t.nvcc
// RUN: honecc %s -l:libcurand.so.10 -Xlinker -rpath=%cuda/lib64 -o %t && %emulate --check %t
// ON A GPU: -l:libcurand.so.10

#include "../Inputs/expect.h"

#include <cmath>
#include <curand.h>
#include <curand_kernel.h>
#include <curand_mtgp32_host.h>
#include <vector>

constexpr int threads = 256, seed = 1234;

struct Draws {
  unsigned bits[threads];
  float uniform[threads], normal[threads];
  double logNormal[threads];
  unsigned poisson[threads];
} *draws;

template <class State> __device__ void draw(State *state, Draws *to) {
  const int thread = threadIdx.x;
  to->bits[thread] = curand(state);
  to->uniform[thread] = curand_uniform(state);
  to->normal[thread] = curand_normal(state);
  to->logNormal[thread] = curand_log_normal_double(state, 0, 0.25);
}

template <class State> __global__ void drawPseudo(Draws *to) {
  State state;
  curand_init(seed, threadIdx.x, 0, &state);
  draw(&state, to);
  to->poisson[threadIdx.x] = curand_poisson(&state, 10);
}

__global__ void drawSobol(curandDirectionVectors32_t *directions, Draws *to) {
  curandStateSobol32 state;
  curand_init(*directions, threadIdx.x, &state);
  draw(&state, to);
}

__global__ void drawTwisted(curandStateMtgp32 *state, Draws *to) { draw(state, to); }

template <class T> bool hasMean(const T (&values)[threads], double mean, double tolerance) {
  double sum = 0;
  for (const T value : values)
    sum += value;
  return std::abs(sum / threads - mean) < tolerance;
}

/// The library's first results are each thread's first, but for Philox, whose threads give four at a time.
void check(curandRngType_t type) {
  SUCCEEDS(cudaDeviceSynchronize());
  const int step = type == CURAND_RNG_PSEUDO_PHILOX4_32_10 ? 4 : 1, count = step * threads;
  curandGenerator_t onHost, onDevice;
  cudaStream_t stream;
  SUCCEEDS(cudaStreamCreate(&stream));
  SUCCEEDS(curandCreateGeneratorHost(&onHost, type));
  SUCCEEDS(curandCreateGenerator(&onDevice, type));
  SUCCEEDS(curandSetStream(onDevice, stream));
  std::vector<unsigned> expected(count), generated(count);
  unsigned *results;
  SUCCEEDS(cudaMalloc(&results, count * sizeof *results));
  for (const curandGenerator_t generator : {onHost, onDevice}) {
    if (type != CURAND_RNG_QUASI_SOBOL32)
      SUCCEEDS(curandSetPseudoRandomGeneratorSeed(generator, seed));
    SUCCEEDS(curandGenerate(generator, generator == onHost ? expected.data() : results, count));
  }
  SUCCEEDS(cudaMemcpy(generated.data(), results, count * sizeof *results, cudaMemcpyDeviceToHost));
  EXPECT(generated == expected);
  for (int thread = 0; thread < threads; ++thread)
    EXPECT_EQ(draws->bits[thread], expected[thread * step]);
  EXPECT(hasMean(draws->uniform, 0.5, 0.06));
  EXPECT(hasMean(draws->normal, 0, 0.2));
  EXPECT(hasMean(draws->logNormal, std::exp(0.25 * 0.25 / 2), 0.06));
  EXPECT(hasMean(draws->poisson, 10, 0.7));
  SUCCEEDS(curandDestroyGenerator(onHost));
  SUCCEEDS(curandDestroyGenerator(onDevice));
}

int main() {
  SUCCEEDS(cudaMallocManaged(&draws, sizeof *draws));
  drawPseudo<curandStateXORWOW><<<1, threads>>>(draws);
  check(CURAND_RNG_PSEUDO_XORWOW);
  drawPseudo<curandStatePhilox4_32_10><<<1, threads>>>(draws);
  check(CURAND_RNG_PSEUDO_PHILOX4_32_10);
  drawPseudo<curandStateMRG32k3a><<<1, threads>>>(draws);
  check(CURAND_RNG_PSEUDO_MRG32K3A);

  curandDirectionVectors32_t *table, *directions;
  SUCCEEDS(curandGetDirectionVectors32(&table, CURAND_DIRECTION_VECTORS_32_JOEKUO6));
  SUCCEEDS(cudaMalloc(&directions, sizeof *table));
  SUCCEEDS(cudaMemcpy(directions, table, sizeof *table, cudaMemcpyHostToDevice));
  drawSobol<<<1, threads>>>(directions, draws);
  check(CURAND_RNG_QUASI_SOBOL32);

  curandStateMtgp32 *state;
  mtgp32_kernel_params *parameters;
  SUCCEEDS(cudaMalloc(&state, sizeof *state));
  SUCCEEDS(cudaMalloc(&parameters, sizeof *parameters));
  SUCCEEDS(curandMakeMTGP32Constants(mtgp32dc_params_fast_11213, parameters));
  SUCCEEDS(curandMakeMTGP32KernelState(state, mtgp32dc_params_fast_11213, parameters, 1, seed));
  drawTwisted<<<1, threads>>>(state, draws);
  check(CURAND_RNG_PSEUDO_MTGP32);

  // Only a generator for the device has this order.
  curandGenerator_t generator;
  SUCCEEDS(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT));
  SUCCEEDS(curandSetGeneratorOrdering(generator, CURAND_ORDERING_PSEUDO_DYNAMIC));
}
