#pragma once

#include <clang/Basic/Diagnostic.h>

#include <vector>

namespace clang {
class Sema;
} // namespace clang

namespace hone::dialect {

using Edits = std::vector<clang::FixItHint>;

/// The edits after which Clang reads a construct as nvcc does, given the error or note that it drew; none if
/// nvcc would not take it either. They keep the numbers of all lines.
Edits cureFor(const clang::Diagnostic &diagnostic, clang::SourceLocation lastError, clang::Sema &sema);

/// What to write instead of a construct that nvcc may take and no edit can cure; empty for other errors.
llvm::StringRef portableFixFor(const clang::Diagnostic &error);

} // namespace hone::dialect
