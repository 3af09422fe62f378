#pragma once

#include <memory>

namespace clang {
class ASTConsumer;
} // namespace clang

namespace hone::dialect {

/// An extended lambda is one that host code defines with __device__, and may hand to a kernel. The consumer
/// gives each the same name on both sides, and answers nvcc's traits about it.
std::unique_ptr<clang::ASTConsumer> handleExtendedLambdas();

} // namespace hone::dialect
