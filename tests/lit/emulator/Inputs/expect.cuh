#pragma once

#include <cstdio>
#include <cstdlib>

#define EXPECT(condition)                                                                                    \
  do {                                                                                                       \
    if (!(condition)) {                                                                                      \
      std::fprintf(stderr, "%s:%d: expected %s\n", __FILE__, __LINE__, #condition);                          \
      std::exit(1);                                                                                          \
    }                                                                                                        \
  } while (false)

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
