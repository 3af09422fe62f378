#include "emulator/blas/operand.h"

#include <algorithm>
#include <cstring>

// So a program can be linked with this library and NVIDIA's runtime, where the toolkit has no cuBLAS.
#pragma weak __cudaEmulatorSubmitRoutine

namespace hone::emulator::blas {
namespace {

/// Wraps, as a wild size must come to the check of the range.
uint64_t wrappingProduct(uint64_t a, uint64_t b) { return a * b; }

} // namespace

Operand Operand::matrix(const char *name, Pointer pointer, int64_t rows, int64_t columns,
                        int64_t leadingDimension, cublasOperation_t operation) {
  if (operation != CUBLAS_OP_N)
    std::swap(rows, columns);
  require(rows >= 0 && columns >= 0 && leadingDimension >= std::max<int64_t>(1, rows));
  return Operand{name, pointer, rows, columns, 0, 1, leadingDimension}.after(operation);
}

Operand Operand::vector(const char *name, Pointer pointer, int64_t size, int64_t increment) {
  const Operand ascending{name, pointer, std::max<int64_t>(size, 0), 1, 0, std::abs(increment)};
  return increment < 0 ? ascending.withRowsReversed() : ascending;
}

Operand Operand::scalar(const char *name, Pointer pointer, bool isOnHost) {
  Operand operand = result(name, pointer, isOnHost);
  if (isOnHost)
    ElementType::of(pointer.type)
        .load(operand.value.emplace(), static_cast<const std::byte *>(pointer.address));
  return operand;
}

Operand Operand::constant(double value) { return scalar("", &value, true); }

Operand Operand::result(const char *name, Pointer pointer, bool isOnHost) {
  require(pointer.address != nullptr);
  return {.name = name, .pointer = pointer, .isOnHost = isOnHost};
}

Operand Operand::after(cublasOperation_t operation) const {
  require(operation == CUBLAS_OP_N || operation == CUBLAS_OP_T || operation == CUBLAS_OP_C);
  Operand changed = *this;
  if (operation != CUBLAS_OP_N) {
    std::swap(changed.rows, changed.columns);
    std::swap(changed.rowStride, changed.columnStride);
  }
  changed.isConjugated ^= operation == CUBLAS_OP_C;
  return changed;
}

Operand Operand::withRowsReversed() const {
  Operand changed = *this;
  changed.offset += wrappingProduct(rows - 1, rowStride);
  changed.rowStride = -rowStride;
  return changed;
}

Operand Operand::someRows(int64_t first, int64_t count) const {
  Operand part = *this;
  part.offset += first * rowStride;
  part.rows = std::min(count, rows - first);
  return part;
}

Operand Operand::withBatchStride(int64_t stride) const {
  Operand changed = *this;
  changed.batchStride = stride;
  return changed;
}

std::byte *Instance::locate(const Operand &operand) const {
  const auto *start =
      static_cast<const std::byte *>(operand.value ? &*operand.value : operand.pointer.address);
  if (operand.isOnHost || operand.isEmpty())
    return const_cast<std::byte *>(start);
  if (operand.pointer.isArray) {
    const std::byte *entry = start + index_ * sizeof start;
    memory_.require(("a pointer to " + std::string(operand.name)).c_str(), entry, sizeof start, sizeof start);
    std::memcpy(static_cast<void *>(&start), entry, sizeof start);
  }
  const ElementType type = ElementType::of(operand.pointer.type);
  const uint64_t first = reinterpret_cast<uint64_t>(start) +
                         (wrappingProduct(index_, operand.batchStride) + operand.offset) * type.size();
  uint64_t lowest = first;
  __int128 size = type.size();
  for (const auto [count, stride] :
       {std::pair(operand.rows, operand.rowStride), {operand.columns, operand.columnStride}}) {
    const __int128 reach =
        std::min<__int128>(static_cast<__int128>(count - 1) * std::abs(stride), SIZE_MAX) * type.size();
    lowest -= stride < 0 ? reach : 0;
    size += reach;
  }
  memory_.require(operand.name, reinterpret_cast<void *>(lowest), std::min<__int128>(size, SIZE_MAX),
                  type.partSize);
  return reinterpret_cast<std::byte *>(first);
}

template <class T> Matrix<T> Instance::read(const Operand &operand) const {
  // A wild size is to be reported before memory is taken for it.
  locate(operand);
  Matrix<T> matrix(operand.rows, operand.columns);
  forEach<T>(operand, [&](const T &value, int64_t row, int64_t column) {
    matrix.elements[row + column * matrix.rows] = value;
  });
  return matrix;
}

template <class T> void Instance::write(const Operand &operand, Matrix<T> matrix) const {
  std::byte *first = locate(operand);
  const ElementType type = ElementType::of(operand.pointer.type);
  const int64_t size = type.size();
  const bool hasDenseColumns = operand.rowStride == 1;
  matrix.forEach([&](const T &element, int64_t row, int64_t column) {
    std::byte *place = first + (row * operand.rowStride + column * operand.columnStride) * size;
    type.store(place, element);
    if (!hasDenseColumns || row == 0)
      memory_.noteWrite(place, hasDenseColumns ? matrix.rows * size : size);
  });
}

template Matrix<double> Instance::read(const Operand &) const;
template Matrix<Complex> Instance::read(const Operand &) const;
template Matrix<Bits> Instance::read(const Operand &) const;
template void Instance::write(const Operand &, Matrix<double>) const;
template void Instance::write(const Operand &, Matrix<Complex>) const;
template void Instance::write(const Operand &, Matrix<Bits>) const;

void submit(const Submission &submission, std::function<void(const Instance &)> routine) {
  require(submission.batchCount >= 0);
  const auto run = [count = submission.batchCount,
                    routine = std::move(routine)](const RoutineMemory &memory) {
    for (int64_t index = 0; index < count; ++index)
      routine(Instance(memory, index));
  };
  require(__cudaEmulatorSubmitRoutine(submission.stream, {currentCall, run}, submission.waits) == cudaSuccess,
          CUBLAS_STATUS_EXECUTION_FAILED);
}

} // namespace hone::emulator::blas
