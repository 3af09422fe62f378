#include "emulator/blas/elements.h"

#include "emulator/blas/call.h"

#include <cuda_fp8.h>

#include <algorithm>
#include <cmath>

namespace hone::emulator::blas {
namespace {

template <class T> double load(const std::byte *place) {
  T value;
  std::memcpy(static_cast<void *>(&value), place, sizeof value);
  if constexpr (std::is_arithmetic_v<T>)
    return value;
  else
    return static_cast<float>(value);
}

template <class T> void store(std::byte *place, double value) {
  T rounded;
  if constexpr (std::is_same_v<T, int8_t>)
    rounded = std::isnan(value) ? 0 : std::lrint(std::clamp<double>(value, INT8_MIN, INT8_MAX));
  else if constexpr (std::is_integral_v<T>)
    rounded = std::llrint(value);
  else
    rounded = static_cast<T>(value);
  std::memcpy(place, &rounded, sizeof rounded);
}

template <class T> ElementType withParts(bool isComplex = false) {
  return {load<T>, store<T>, sizeof(T), isComplex};
}

} // namespace

ElementType ElementType::of(cudaDataType type) {
  switch (type) {
  case CUDA_R_16F:
  case CUDA_C_16F:
    return withParts<__half>(type == CUDA_C_16F);
  case CUDA_R_16BF:
  case CUDA_C_16BF:
    return withParts<__nv_bfloat16>(type == CUDA_C_16BF);
  case CUDA_R_32F:
  case CUDA_C_32F:
    return withParts<float>(type == CUDA_C_32F);
  case CUDA_R_64F:
  case CUDA_C_64F:
    return withParts<double>(type == CUDA_C_64F);
  case CUDA_R_8I:
  case CUDA_C_8I:
    return withParts<int8_t>(type == CUDA_C_8I);
  case CUDA_R_8U:
    return withParts<uint8_t>();
  case CUDA_R_32I:
    return withParts<int32_t>();
  case CUDA_R_64I:
    return withParts<int64_t>();
  case CUDA_R_8F_E4M3:
    return withParts<__nv_fp8_e4m3>();
  case CUDA_R_8F_E5M2:
    return withParts<__nv_fp8_e5m2>();
  default:
    throw Failure{CUBLAS_STATUS_NOT_SUPPORTED};
  }
}

} // namespace hone::emulator::blas
