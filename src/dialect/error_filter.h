#pragma once

#include <memory>

namespace clang {
class ASTConsumer;
class CompilerInstance;
} // namespace clang

namespace hone::dialect {

/// Deals with Clang's errors in programs that nvcc accepts, before anyone else sees them. One is
/// - waived, where Clang goes on to build the right code all the same;
/// - given the edits that fix it, for SourceRepairs;
/// - or, in the body of a function template, held back until the template is instantiated, since nvcc does
///   not look at it before.
/// The consumer that is returned must see each declaration before the code generator does. A run of the
/// preprocessor alone has no use for it.
std::unique_ptr<clang::ASTConsumer> filterErrors(clang::CompilerInstance &compiler);

} // namespace hone::dialect
