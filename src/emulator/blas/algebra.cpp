// Only this file includes Eigen, which is slow to compile.

#include "emulator/blas/algebra.h"

#include <Eigen/Core>

namespace hone::emulator::blas {
namespace {

template <class T> using EigenMatrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;

template <class T> Eigen::Map<EigenMatrix<T>> mapped(Matrix<T> &matrix) {
  return {matrix.elements.data(), matrix.rows, matrix.columns};
}

template <class T> Eigen::Map<const EigenMatrix<T>> mapped(const Matrix<T> &matrix) {
  return {matrix.elements.data(), matrix.rows, matrix.columns};
}

} // namespace

template <class T> void addProduct(Matrix<T> &sum, const Matrix<T> &a, const Matrix<T> &b) {
  mapped(sum).noalias() += mapped(a) * mapped(b);
}

template <class T> void solveLower(const Matrix<T> &a, Matrix<T> &b) {
  mapped(a).template triangularView<Eigen::Lower>().solveInPlace(mapped(b));
}

template void addProduct(Matrix<double> &, const Matrix<double> &, const Matrix<double> &);
template void addProduct(Matrix<Complex> &, const Matrix<Complex> &, const Matrix<Complex> &);
template void solveLower(const Matrix<double> &, Matrix<double> &);
template void solveLower(const Matrix<Complex> &, Matrix<Complex> &);

} // namespace hone::emulator::blas
