#pragma once

// Matrices of small integers, whose products are exact in every type and order of summation.

#include "../../Inputs/expect.h"

#include <complex>
#include <cublas_v2.h>
#include <cuda_fp8.h>

using Number = std::complex<double>;

template <class T>
constexpr bool isComplex = std::is_same_v<T, cuComplex> || std::is_same_v<T, cuDoubleComplex>;

template <class T> T elementOf(Number number) {
  if constexpr (isComplex<T>)
    return {decltype(T::x)(number.real()), decltype(T::x)(number.imag())};
  else
    return T(float(number.real()));
}

template <class T> Number numberOf(T element) {
  if constexpr (isComplex<T>)
    return {element.x, element.y};
  else
    return float(element);
}

/// Column-major, in managed memory.
template <class T> struct Matrix {
  Matrix(int rows, int columns = 1, int stride = 0)
      : rows(rows), columns(columns), stride(stride ? stride : rows) {
    SUCCEEDS(cudaMallocManaged(&data, this->stride * columns * sizeof(T)));
    for (int index = 0; index < this->stride * columns; ++index)
      data[index] = elementOf<T>({double(std::rand() % 5 - 2), double(std::rand() % 5 - 2)});
  }
  Matrix(const Matrix &other) : Matrix(other.rows, other.columns, other.stride) {
    SUCCEEDS(cudaMemcpy(data, other.data, stride * columns * sizeof(T), cudaMemcpyDefault));
  }
  ~Matrix() { cudaFree(data); }

  operator T *() const { return data; }

  /// `first` counts columns.
  Number at(int row, int column = 0, cublasOperation_t operation = CUBLAS_OP_N, int first = 0) const {
    if (operation != CUBLAS_OP_N)
      std::swap(row, column);
    const Number number = numberOf(data[row + (first + column) * stride]);
    return operation == CUBLAS_OP_C ? std::conj(number) : number;
  }

  int rows, columns, stride;
  T *data;
};

/// `expected` gives each element from its row and column.
template <class T, class Expected>
void expectMatrix(const Matrix<T> &found, Expected expected, int line, double tolerance = 0) {
  SUCCEEDS(cudaDeviceSynchronize());
  for (int column = 0; column < found.columns; ++column)
    for (int row = 0; row < found.rows; ++row)
      if (const Number wanted = expected(row, column);
          !(std::abs(found.at(row, column) - wanted) <= tolerance)) {
        std::printf("line %d: (%d, %d) is %g, not %g\n", line, row, column, found.at(row, column).real(),
                    wanted.real());
        std::exit(1);
      }
}

#define EXPECT_NEAR(found, tolerance, ...)                                                                   \
  expectMatrix(                                                                                              \
      found, [&]([[maybe_unused]] int i, [[maybe_unused]] int j) -> Number { return __VA_ARGS__; },          \
      __LINE__, tolerance)
#define EXPECT_MATRIX(found, ...) EXPECT_NEAR(found, 0, __VA_ARGS__)

template <class Term> Number sum(int count, Term term) {
  Number total = 0;
  for (int index = 0; index < count; ++index)
    total += term(index);
  return total;
}

#define SUM(count, ...) sum(count, [&](int l) -> Number { return __VA_ARGS__; })
