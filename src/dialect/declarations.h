#pragma once

#include <clang/Lex/Token.h>

#include <memory>

namespace clang {
class ASTConsumer;
} // namespace clang

namespace hone::dialect {

/// To Clang a function's sides are part of its signature; to nvcc all declarations of a signature are one
/// function, which has the sides of them all. So each declaration's attributes are adjusted just before Clang
/// looks for earlier ones. `onToken` is set to what must see every token.
std::unique_ptr<clang::ASTConsumer> mergeDeclaredSides(std::function<void(const clang::Token &)> &onToken);

} // namespace hone::dialect
