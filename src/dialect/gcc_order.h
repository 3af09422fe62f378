#pragma once

#include <memory>

namespace clang {
class ASTConsumer;
} // namespace clang

namespace hone::dialect {

/// Where C++ leaves the order of evaluation open, programs that work with nvcc rely on g++'s. This has the
/// host's `codeGenerator` follow it. Its module then needs `lowerHost`.
std::unique_ptr<clang::ASTConsumer> withGccOrder(std::unique_ptr<clang::ASTConsumer> codeGenerator);

} // namespace hone::dialect
