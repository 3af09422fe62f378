#pragma once

#include <memory>

namespace clang {
class ASTConsumer;
class CompilerInstance;
} // namespace clang

namespace hone::dialect {

/// nvcc looks into a function template only when it is instantiated. So an error in a template's body is held
/// back, and reported at the first instantiation if there is one.
std::unique_ptr<clang::ASTConsumer> holdErrorsInTemplates(clang::CompilerInstance &compiler);

} // namespace hone::dialect
