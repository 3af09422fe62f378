#pragma once

// Routines read their operands into matrices of double or complex double, compute there, and round once when
// they write. Products of 8-bit integers are exact in that.

#include <complex>
#include <cstdint>
#include <vector>

namespace hone::emulator::blas {

using Complex = std::complex<double>;

inline double conjugate(double value) { return value; }
inline Complex conjugate(Complex value) { return std::conj(value); }

/// A real factor scales each part by itself, so that an infinite part does not make the other a NaN.
inline double scaled(double value, double factor) { return value * factor; }
inline Complex scaled(Complex value, Complex factor) {
  return factor.imag() == 0 ? value * factor.real() : value * factor;
}

/// Column-major.
template <class T> struct Matrix {
  Matrix(int64_t rows, int64_t columns) : rows(rows), columns(columns), elements(rows * columns) {}

  /// A single row or column stands for any number of equal ones.
  T &operator()(int64_t row, int64_t column = 0) {
    return elements[(rows == 1 ? 0 : row) + (columns == 1 ? 0 : column) * rows];
  }

  /// Calls `action(element, row, column)`.
  void forEach(const auto &action) {
    for (int64_t column = 0; column < columns; ++column)
      for (int64_t row = 0; row < rows; ++row)
        action(elements[row + column * rows], row, column);
  }

  int64_t rows, columns;
  std::vector<T> elements;
};

template <class T> void addProduct(Matrix<T> &sum, const Matrix<T> &a, const Matrix<T> &b);

/// Replaces `b` by the x for which `a` x = `b`, using only the lower triangle of `a`.
template <class T> void solveLower(const Matrix<T> &a, Matrix<T> &b);

} // namespace hone::emulator::blas
