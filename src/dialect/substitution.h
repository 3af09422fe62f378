#pragma once

#include <memory>

namespace clang {
class ASTConsumer;
class LangOptions;
} // namespace clang

namespace hone::dialect {

/// To nvcc a trait, a concept or a template's signature may name functions of either side. Clang would see
/// only those that the first caller can call, and remember the answer for all. So while it substitutes
/// template arguments, this consumer makes the caller __host__ __device__.
std::unique_ptr<clang::ASTConsumer> substituteForBothSides(clang::LangOptions &language);

} // namespace hone::dialect
