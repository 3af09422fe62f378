// Times the host's side of a launch, for kernels that do next to nothing, and prints the process's peak
// memory. The runtime's cost is the difference between runs with specialisation off and on.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <string>
#include <vector>

/// Its accesses follow from the arguments, so its guard needs no driver call.
__global__ void stencil(float *out, const float *left, const float *right, int rows, int columns) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < rows * columns)
    out[i] = left[i / columns] + right[i % columns];
}

/// It can reach anywhere, so its guard asks the driver about all six pointers.
__global__ void scatter(float *out, float *counts, const float *a, const float *b, const int *from,
                        const int *to, int n) {
  if (const int i = threadIdx.x; i < n) {
    const int source = from[to[from[i]]], target = to[source];
    out[target] = a[source] + b[source];
    counts[target] += 1;
  }
}

/// The median over batches that are short enough never to fill a GPU's queue.
template <class Launch> void measure(const char *name, Launch launch) {
  constexpr int batch = 200;
  std::vector<double> times;
  for (int round = 0; round < 500; ++round) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < batch; ++i)
      launch();
    times.push_back(
        std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count() / batch);
    cudaDeviceSynchronize();
  }
  std::sort(times.begin(), times.end());
  std::printf("%s %.0f\n", name, times[times.size() / 2]);
}

template <class T> T *allocate() {
  T *buffer = nullptr;
  cudaMalloc(&buffer, 1000);
  cudaMemset(buffer, 0, 1000);
  return buffer;
}

int main() {
  float *out = allocate<float>(), *counts = allocate<float>(), *a = allocate<float>(), *b = allocate<float>();
  int *from = allocate<int>(), *to = allocate<int>();
  measure("stencil", [&] { stencil<<<1, 1>>>(out, a, b, 1, 1); });
  measure("scatter", [&] { scatter<<<1, 1>>>(out, counts, a, b, from, to, 1); });

  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;)
    if (word == "VmHWM:" && status >> word)
      std::printf("kilobytes %s\n", word.c_str());
  float count = 0;
  cudaMemcpy(&count, counts, sizeof count, cudaMemcpyDeviceToHost);
  return cudaGetLastError() == cudaSuccess && count == 100000 ? 0 : 1;
}
