#pragma once

#include <memory>

namespace clang {
class ASTConsumer;
} // namespace clang

namespace hone::dialect {

/// Converts an object such as a std::integral_constant to its integer where it is an "n" operand of an asm
/// statement. Clang would pass the object's bytes.
std::unique_ptr<clang::ASTConsumer> convertAsmImmediates();

} // namespace hone::dialect
