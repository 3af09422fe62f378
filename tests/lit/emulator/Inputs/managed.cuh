#pragma once

#include "../../Inputs/expect.h"

/// Zeroed memory that host and device share.
template <class T> T *managed(size_t count = 1) {
  T *values = nullptr;
  EXPECT(cudaMallocManaged(&values, count * sizeof(T)) == cudaSuccess);
  EXPECT(cudaMemset(values, 0, count * sizeof(T)) == cudaSuccess);
  return values;
}

inline void finish() {
  EXPECT(cudaGetLastError() == cudaSuccess);
  EXPECT(cudaDeviceSynchronize() == cudaSuccess);
}
