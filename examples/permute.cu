// Permutes the axes of a tensor whose shape is known only at run time, as a framework's transpose does.
// Compiled once for all shapes, the kernel loops and divides. Specialised, it does neither.
//
//   permute [EXTENT]     EXTENT scales the tensor: 1 suits the emulator, 8 fills a GPU

#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr int maxRank = 6;

struct Permutation {
  int rank;
  /// The output's extents, and for each the stride of that axis in the input.
  long extents[maxRank];
  long strides[maxRank];
};

__host__ __device__ long sourceOf(long index, const Permutation &permutation) {
  long source = 0;
  for (int axis = permutation.rank - 1; axis >= 0; --axis) {
    source += index % permutation.extents[axis] * permutation.strides[axis];
    index /= permutation.extents[axis];
  }
  return source;
}

__global__ void permute(float *output, const float *input, Permutation permutation, long count) {
  const long index = static_cast<long>(blockIdx.x) * blockDim.x + threadIdx.x;
  if (index < count)
    output[index] = input[sourceOf(index, permutation)];
}

void check(cudaError_t status) {
  if (status != cudaSuccess) {
    std::fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(status));
    std::exit(1);
  }
}

int main(int argc, char **argv) {
  const long scale = argc > 1 ? std::atol(argv[1]) : 1;
  if (scale < 1 || scale > 16) {
    std::fprintf(stderr, "the extent must be from 1 to 16\n");
    return 2;
  }
  // From batch, channel, height, width to batch, height, width, channel.
  const long batch = 4 * scale, channels = 24, height = 30 * scale, width = 50 * scale;
  const Permutation permutation = {
      4, {batch, height, width, channels}, {channels * height * width, width, 1, height * width}};
  const long count = batch * channels * height * width;
  const size_t bytes = count * sizeof(float);

  std::vector<float> input(count), output(count);
  for (long i = 0; i < count; ++i)
    input[i] = static_cast<float>(i % 65521);
  float *deviceInput = nullptr, *deviceOutput = nullptr;
  check(cudaMalloc(&deviceInput, bytes));
  check(cudaMalloc(&deviceOutput, bytes));
  check(cudaMemcpy(deviceInput, input.data(), bytes, cudaMemcpyHostToDevice));

  constexpr int launches = 10, threads = 256;
  cudaEvent_t start, stop;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&stop));
  for (int launch = 0; launch <= launches; ++launch) {
    permute<<<(count + threads - 1) / threads, threads>>>(deviceOutput, deviceInput, permutation, count);
    if (launch == 0)
      check(cudaEventRecord(start));
  }
  check(cudaGetLastError());
  check(cudaEventRecord(stop));
  check(cudaMemcpy(output.data(), deviceOutput, bytes, cudaMemcpyDeviceToHost));
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start, stop));

  unsigned long checksum = 0;
  bool right = true;
  for (long i = 0; i < count; ++i) {
    checksum = checksum * 31 + static_cast<unsigned long>(output[i]);
    right &= output[i] == input[sourceOf(i, permutation)];
  }
  std::printf("GPU time: %.4f ms a launch\n", milliseconds / launches);
  std::printf("checksum %016lx\n%s\n", checksum, right ? "PASS" : "FAIL");
  return right ? 0 : 1;
}
