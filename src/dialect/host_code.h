#pragma once

#include <memory>

namespace clang {
class ASTConsumer;
class CodeGenerator;
} // namespace clang

namespace hone::dialect {

/// Marks the host's functions and variables that the device's module names and does not define, for
/// trapHostCode, and those that are declared `__constant__`. The consumer must come after `generator`.
std::unique_ptr<clang::ASTConsumer> markHostCode(clang::CodeGenerator &generator);

} // namespace hone::dialect
