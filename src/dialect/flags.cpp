#include "dialect/flags.h"

#include "support/environment.h"

namespace hone::dialect {

std::vector<std::string> clangFlags() {
  // clang-format off
  return {
      "-isystem", installPrefix() / "lib/hone/include",
      "-isystem", HONE_CLANG_WRAPPERS,
      "-iquote", installPrefix() / "lib/hone/include/__hone/quoted",
      "-include", "__hone/cuda.h",
      // A function for both sides is checked only on the sides that use it.
      "-fgpu-defer-diag",
      // Programs that work under nvcc and g++ pass unset values, and fall off the end of functions.
      "-Xclang", "-no-enable-noundef-analysis", "-fno-strict-return", "-fno-strict-float-cast-overflow",
      // Errors in Clang that nvcc and g++ let pass.
      "-Wno-register", "-Wno-c++11-narrowing", "-Wno-reserved-user-defined-literal",
      "-Wno-missing-template-arg-list-after-template-kw", "-Wno-invalid-constexpr", "-Wno-elaborated-enum-base",
      "-Wno-error=return-mismatch", "-Wno-error=address-of-temporary", "-Wno-error=parentheses",
      "-Wno-error=non-pod-varargs",
      // Warnings that they do not give.
      "-Wno-unknown-warning-option", "-Wno-pass-failed", "-Wno-cuda-compat",
      "-Wno-implicit-const-int-float-conversion",
      // Templates are mangled as by nvcc and g++, whose objects ours link with.
      "-fclang-abi-compat=17",
  };
  // clang-format on
}

std::vector<std::string> deviceFlags() {
  // clang-format off
  return {
      // nvcc draws no conclusions from the types of pointers.
      "-fno-strict-aliasing",
      // Vtables and virtual calls name their classes.
      "-Xclang", "-fwhole-program-vtables", "-Xclang", "-flto-unit",
  };
  // clang-format on
}

std::vector<std::string> hostFlags() {
  // Only the device side reads the bodies of kernels, so only it can tell what is unused.
  return {"-Wno-unused", "-Wno-unused-parameter"};
}

} // namespace hone::dialect
