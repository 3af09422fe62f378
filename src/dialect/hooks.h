#pragma once

#include <memory>

namespace clang {
class ASTConsumer;
class CompilerInstance;
} // namespace clang

namespace hone::dialect {

/// Puts the dialect's preprocessor and AST hooks in front of `codeGenerator`.
std::unique_ptr<clang::ASTConsumer> withHooks(clang::CompilerInstance &compiler,
                                              std::unique_ptr<clang::ASTConsumer> codeGenerator);

} // namespace hone::dialect
