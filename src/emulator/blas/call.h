#pragma once

// How the entry points of cuBLAS and cuBLASLt are defined and run.

#include <cublas_v2.h>

#include <string>

namespace hone::emulator::blas {

/// Ends a call with that status.
struct Failure {
  cublasStatus_t status;
};

inline void require(bool condition, cublasStatus_t otherwise = CUBLAS_STATUS_INVALID_VALUE) {
  if (!condition)
    throw Failure{otherwise};
}

/// Where a call is to put a result.
template <class T> T &output(T *pointer) {
  require(pointer != nullptr);
  return *pointer;
}

/// The name of the call that the thread is making.
extern constinit thread_local const char *currentCall;

/// Ends the process, for a use of the current call that cuBLAS allows but the emulator lacks.
[[noreturn]] void refuseUse(const std::string &feature);

/// Inside a catch block.
cublasStatus_t statusOfCurrentException();

/// Starts the thread's context, as making a handle does.
void startContext();

const char *nameOf(cublasStatus_t status);
const char *descriptionOf(cublasStatus_t status);
void getProperty(libraryPropertyType type, int *value);

} // namespace hone::emulator::blas

/// Defines a call as a function that throws its failures. It takes the header's arguments by conversion, so
/// that one function serves each type of element and of index. An indirect function lets a template stand
/// behind a C name.
#define BLAS_CALL(name, ...) BLAS_CALL_OF_TYPE(decltype(name), name, __VA_ARGS__)
#define BLAS_CALL_OF_TYPE(Type, name, ...)                                                                   \
  extern "C" Type *resolve_##name() {                                                                        \
    return [](auto... arguments) {                                                                           \
      hone::emulator::blas::currentCall = #name;                                                             \
      try {                                                                                                  \
        __VA_ARGS__(arguments...);                                                                           \
        return CUBLAS_STATUS_SUCCESS;                                                                        \
      } catch (...) {                                                                                        \
        return hone::emulator::blas::statusOfCurrentException();                                             \
      }                                                                                                      \
    };                                                                                                       \
  }                                                                                                          \
  extern "C" [[gnu::ifunc("resolve_" #name)]] Type name;

/// Also the form with 64-bit indices.
#define INDEXED_CALL(name, ...) BLAS_CALL(name, __VA_ARGS__) BLAS_CALL(name##_64, __VA_ARGS__)

/// For float, double and their complex types.
#define TYPED_CALLS(stem, ...)                                                                               \
  INDEXED_CALL(cublasS##stem, __VA_ARGS__)                                                                   \
  INDEXED_CALL(cublasD##stem, __VA_ARGS__)                                                                   \
  INDEXED_CALL(cublasC##stem, __VA_ARGS__) INDEXED_CALL(cublasZ##stem, __VA_ARGS__)
