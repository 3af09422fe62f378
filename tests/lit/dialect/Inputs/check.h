// What the programs in this suite share: a small buffer on the device, and a check of its first values.
#pragma once

#include <algorithm>
#include <cstdio>
#include <initializer_list>

constexpr int bufferLength = 64;

/// Begins with `values`; the rest is zero.
inline int *deviceInts(std::initializer_list<int> values = {}) {
  int host[bufferLength] = {}, *device = nullptr;
  std::copy(values.begin(), values.end(), host);
  cudaMalloc(&device, sizeof host);
  cudaMemcpy(device, host, sizeof host, cudaMemcpyHostToDevice);
  return device;
}

/// Returns the program's exit status.
inline int expect(const int *device, std::initializer_list<int> expected) {
  int host[bufferLength] = {}, mistakes = 0;
  cudaMemcpy(host, device, sizeof host, cudaMemcpyDeviceToHost);
  if (const cudaError_t error = cudaGetLastError()) {
    std::fprintf(stderr, "%s\n", cudaGetErrorName(error));
    return 1;
  }
  for (int i = 0; i < int(expected.size()); ++i)
    if (host[i] != expected.begin()[i]) {
      std::fprintf(stderr, "[%d] is %d, not %d\n", i, host[i], expected.begin()[i]);
      ++mistakes;
    }
  return mistakes;
}
