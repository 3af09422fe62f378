#pragma once

#include "dialect/fix_its.h"

#include <clang/Lex/Token.h>

namespace hone::dialect {

/// Before the name of one of Clang's macros, this makes a name that is not defined.
constexpr llvm::StringLiteral undefinedPrefix = "__hone_no";
/// Clang claims to be GCC 4. The C++ library has the version of the g++ that it came with.
constexpr llvm::StringLiteral gccVersionMacro = "_GLIBCXX_RELEASE";

inline clang::FixItHint insertion(clang::SourceLocation place, const llvm::Twine &text) {
  return clang::FixItHint::CreateInsertion(place, text.str());
}

inline clang::FixItHint replacement(const clang::Token &token, const llvm::Twine &text) {
  return clang::FixItHint::CreateReplacement(
      clang::CharSourceRange::getCharRange(token.getLocation(), token.getEndLoc()), text.str());
}

/// The tokens of the file in which a diagnostic's place is spelt, before preprocessing.
class SourceText {
public:
  SourceText(const clang::Preprocessor &preprocessor, clang::SourceLocation place);
  SourceText(const clang::Sema &sema, clang::SourceLocation place);

  /// Joins the chevrons of `kernel << <grid, block >> > (x)`, which is how some editors format a launch.
  Edits joinChevrons() const;

  /// Puts `dim3` before the braces in `kernel<<<{1, 2}, 32>>>()`.
  Edits nameLaunchShape() const;

  /// Drops the arguments of `template <class T> void f<T>()`, which only repeat the parameters. The place is
  /// that of f.
  Edits dropRepeatedParameters() const;

  /// Makes `sizeof(void)` the size of a char.
  Edits sizeVoidAsChar() const;

  /// Edits the nearest `#if` around this place that tests `__clang__` or the version in `__GNUC__`, so that
  /// it takes the branch that it takes under nvcc with g++.
  Edits selectGccBranch() const;

  /// Has `static_assert(__GNUC__ >= 7)` test the version of g++.
  Edits assertGccVersion() const;

  /// Whether the name here is declared with `specifier`.
  bool isDeclaredWith(llvm::StringRef specifier) const;

  /// Whether the token here is a literal zero of any type.
  bool isZero() const;

  /// Removes an unroll pragma: the nearest on this line or the one before, or with `skip` the one before
  /// that.
  Edits dropUnrollPragma(unsigned skip) const;

  /// nvcc runs no constructor of a __shared__ variable. Clang can leave an array unconstructed, so `T x;`
  /// becomes an array of one and a reference to its element.
  Edits leaveUnconstructed() const;

  /// Drops __device__ from `__device__ __shared__ int x;` in a function, where it says nothing.
  Edits dropDeviceBesideShared() const;

  /// Adds __host__ to the function or lambda whose place this is.
  Edits addHostSide() const;

  /// Sends this call of printf to the one that takes structures. An overload would make its address
  /// ambiguous.
  Edits widenPrintf() const;

  /// Adds the comma to `"r"(a) "l"(b)` in an asm statement.
  Edits separateOperands() const;

  /// Rewrites the initialiser of `T a[n] = {1, 2};`, with a variable n. The place is that of n.
  Edits initializeVariableArray() const;

  /// Adds a side to an explicit instantiation, which must repeat its template's. The first try is the device,
  /// the second both.
  Edits addSideToInstantiation() const;

  /// Whether the cast that begins here names its type by keywords alone, or as `alias`.
  bool castsToFixedType(llvm::StringRef alias) const;

private:
  const clang::Token &at(size_t index) const { return tokens_[std::min(index, tokens_.size() - 1)]; }

  size_t pastBrackets(size_t index) const;

  size_t endOfStatement(size_t index) const;

  bool testsGccVersion(size_t index) const;

  bool isUnrollMacro(const clang::Token &token) const;

  bool isZero(const clang::Token &token) const;

  const clang::Preprocessor &preprocessor_;
  std::vector<clang::Token> tokens_;
  size_t here_;
};

} // namespace hone::dialect
