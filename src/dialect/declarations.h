#pragma once

#include <clang/Lex/Token.h>

#include <memory>

namespace clang {
class ASTConsumer;
} // namespace clang

namespace hone::dialect {

/// Gives a function the sides of all its declarations, as nvcc does. To Clang the sides are part of the
/// signature, so each declaration's attributes are adjusted just before Clang looks for earlier ones.
/// `onToken` is set to what must see every token.
std::unique_ptr<clang::ASTConsumer> mergeDeclaredSides(std::function<void(const clang::Token &)> &onToken);

} // namespace hone::dialect
