#pragma once

#include <clang/Basic/SourceLocation.h>
#include <llvm/ADT/DenseSet.h>

#include <string>
#include <vector>

namespace clang {
class Decl;
class FieldDecl;
class ValueDecl;
} // namespace clang

namespace hone::driver {

/// What the two sides must agree on about a kernel or a variable, as one of them sees it.
struct Layout {
  /// A scalar in the parameters or the variable, the element of an array there, or a lambda's capture.
  struct Member {
    /// Such as "job.cells[0].x". The key also tells apart members that have the same path.
    std::string path, key;
    /// The offset within the parameter, and the size, in bits.
    uint64_t offset = 0, size = 0;
    /// Whether device code names it.
    bool isUsed = false;
    /// Whether this entry says only that there is a capture. Its contents follow.
    bool isCapture = false;
    clang::SourceLocation place;
  };
  /// A lambda whose type is part of the kernel's name.
  struct Lambda {
    /// The lambda's FILE:LINE. It has no column, as a repair of the source may change those between the
    /// sides.
    std::string line;
    clang::SourceLocation place;
  };

  std::vector<Member> members;
  std::vector<Lambda> lambdas;
};

using FieldSet = llvm::DenseSet<const clang::FieldDecl *>;

/// Adds the fields that a function names.
void collectUsedFields(const clang::Decl &function, FieldSet &fields);

Layout layoutOf(const clang::ValueDecl &kernelOrVariable, const FieldSet &usedFields);

} // namespace hone::driver
