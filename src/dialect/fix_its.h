#pragma once

#include <clang/Basic/Diagnostic.h>

#include <vector>

namespace clang {
class Preprocessor;
class Sema;
class Token;
} // namespace clang

namespace hone::dialect {

using Edits = std::vector<clang::FixItHint>;

/// The edits after which Clang reads a construct as nvcc does, given the error or note that it drew; none if
/// nvcc would not take it either. They keep the numbers of all lines, and the meaning of every other use of a
/// macro or template that they change.
Edits fixItsFor(const clang::Diagnostic &diagnostic, clang::SourceLocation lastError, clang::Sema &sema);

/// The last resort, for an error in code that a project has written for Clang alone: the edits that select
/// what nvcc reads instead, with g++ as its host compiler.
Edits avoidBranchForClang(clang::SourceLocation error, const clang::Preprocessor &preprocessor);

/// Whether the preprocessor may select other code after this edit. All other edits keep the meaning.
bool mayChangeBranch(const clang::FixItHint &edit);

/// Takes the edits of fixItsFor out of a string that a macro has made of its argument.
void hideFixIts(clang::Token &token, clang::Preprocessor &preprocessor);

/// What to write instead of a construct that nvcc may take and no edit can fix; empty for other errors.
llvm::StringRef portableFixFor(const clang::Diagnostic &error);

} // namespace hone::dialect
