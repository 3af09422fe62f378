#pragma once

namespace clang {
class FunctionDecl;
} // namespace clang

namespace hone::dialect {

/// nvcc leaves the body of a constexpr __device__ function for the host to run. This gives the host's side to
/// such a function and to those that it calls, unless one of them needs the device. Returns whether it has.
bool shareWithHost(clang::FunctionDecl &function);

} // namespace hone::dialect
