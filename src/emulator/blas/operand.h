#pragma once

// A call checks its arguments and describes them as operands. Its routine reads and writes them later, when
// the stream gets there.

#include "emulator/api/core/routine.h"
#include "emulator/blas/algebra.h"
#include "emulator/blas/call.h"
#include "emulator/blas/elements.h"

#include <optional>

namespace hone::emulator::blas {

constexpr cudaDataType typeOf(const __half *) { return CUDA_R_16F; }
constexpr cudaDataType typeOf(const __nv_bfloat16 *) { return CUDA_R_16BF; }
constexpr cudaDataType typeOf(const float *) { return CUDA_R_32F; }
constexpr cudaDataType typeOf(const double *) { return CUDA_R_64F; }
constexpr cudaDataType typeOf(const cuComplex *) { return CUDA_C_32F; }
constexpr cudaDataType typeOf(const cuDoubleComplex *) { return CUDA_C_64F; }
constexpr cudaDataType typeOf(const int32_t *) { return CUDA_R_32I; }
constexpr cudaDataType typeOf(const int64_t *) { return CUDA_R_64I; }

/// An argument that points to elements, or to an array with such a pointer for each instance of a batch.
struct Pointer {
  Pointer(const void *address, cudaDataType type, bool isArray = false)
      : address(address), type(type), isArray(isArray) {}
  template <class T> Pointer(T *address) : Pointer(address, typeOf(address)) {}
  template <class T> Pointer(T *const *array) : Pointer(array, typeOf(static_cast<T *>(nullptr)), true) {}

  const void *address;
  cudaDataType type;
  bool isArray;
};

/// A matrix, a vector as one column, or a scalar. Its first element lies at the offset from the pointer.
/// Offsets and strides count elements.
struct Operand {
  /// The stored matrix is column-major, and has that many rows and columns once `operation` is applied.
  static Operand matrix(const char *name, Pointer pointer, int64_t rows, int64_t columns,
                        int64_t leadingDimension, cublasOperation_t operation = CUBLAS_OP_N);
  /// With a negative increment, the last element is the first in memory.
  static Operand vector(const char *name, Pointer pointer, int64_t size, int64_t increment = 1);
  /// On the host, its value is taken now.
  static Operand scalar(const char *name, Pointer pointer, bool isOnHost);
  static Operand constant(double value);
  /// A scalar that is written. A call must wait for one on the host.
  static Operand result(const char *name, Pointer pointer, bool isOnHost);

  /// Transposed and conjugated as it says.
  Operand after(cublasOperation_t operation) const;
  Operand withRowsReversed() const;
  /// At most `count` of them.
  Operand someRows(int64_t first, int64_t count) const;
  Operand someColumns(int64_t first, int64_t count) const {
    return after(CUBLAS_OP_T).someRows(first, count).after(CUBLAS_OP_T);
  }
  Operand withBatchStride(int64_t stride) const;

  bool isEmpty() const { return rows == 0 || columns == 0; }
  bool isComplex() const { return ElementType::of(pointer.type).isComplex; }

  const char *name;
  Pointer pointer;
  int64_t rows = 1, columns = 1;
  int64_t offset = 0, rowStride = 0, columnStride = 0, batchStride = 0;
  bool isConjugated = false;
  bool isOnHost = false;
  /// What stands in for the memory.
  std::optional<Bits> value = std::nullopt;
};

/// The memory of one instance of a batch, while its routine runs. T is double, Complex or Bits.
class Instance {
public:
  Instance(const RoutineMemory &memory, int64_t index) : memory_(memory), index_(index) {}

  bool isFirst() const { return index_ == 0; }

  /// Fails the routine unless all of the operand is there. Gives its first element.
  std::byte *locate(const Operand &operand) const;
  /// Calls `action(value, row, column)`, column by column.
  template <class T> void forEach(const Operand &operand, const auto &action) const {
    const std::byte *first = locate(operand);
    const ElementType type = ElementType::of(operand.pointer.type);
    const int64_t size = type.size();
    for (int64_t column = 0; column < operand.columns; ++column)
      for (int64_t row = 0; row < operand.rows; ++row) {
        T value;
        type.load(value, first + (row * operand.rowStride + column * operand.columnStride) * size);
        if constexpr (std::is_same_v<T, Complex>)
          value = operand.isConjugated ? conjugate(value) : value;
        action(value, row, column);
      }
  }
  template <class T> Matrix<T> read(const Operand &operand) const;
  template <class T> void write(const Operand &operand, Matrix<T> matrix) const;

  template <class T> T readScalar(const Operand &operand) const { return read<T>(operand)(0); }
  template <class T> void writeScalar(const Operand &operand, T value) const {
    Matrix<T> matrix(1, 1);
    matrix(0) = value;
    write(operand, std::move(matrix));
  }

private:
  const RoutineMemory &memory_;
  int64_t index_;
};

struct Submission {
  cudaStream_t stream;
  int64_t batchCount = 1;
  bool waits = false;
};

void submit(const Submission &submission, std::function<void(const Instance &)> routine);

/// `routine` is a template, and gets Complex if that operand is complex, or else double.
void submitFor(const Operand &operand, const Submission &submission, auto routine) {
  submit(submission, [isComplex = operand.isComplex(), routine](const Instance &instance) {
    if (isComplex)
      routine.template operator()<Complex>(instance);
    else
      routine.template operator()<double>(instance);
  });
}

} // namespace hone::emulator::blas
