#pragma once

#include "../../Inputs/expect.h"

#include <cuda_runtime.h>
#include <vector>

#define CUDA(call) EXPECT((call) == cudaSuccess)

template <class T> T *upload(const std::vector<T> &values) {
  T *buffer = nullptr;
  CUDA(cudaMalloc(&buffer, values.size() * sizeof(T)));
  CUDA(cudaMemcpy(buffer, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  return buffer;
}

template <class T> std::vector<T> download(const T *buffer, size_t count) {
  std::vector<T> values(count);
  CUDA(cudaGetLastError());
  CUDA(cudaMemcpy(values.data(), buffer, count * sizeof(T), cudaMemcpyDeviceToHost));
  return values;
}

/// 0, 1, 2, ...
template <class T> std::vector<T> counting(size_t count) {
  std::vector<T> values(count);
  for (size_t i = 0; i < count; ++i)
    values[i] = static_cast<T>(i);
  return values;
}

template <class T> T *zeros(size_t count) { return upload(std::vector<T>(count)); }
