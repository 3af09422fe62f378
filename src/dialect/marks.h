#pragma once

#include <llvm/ADT/StringRef.h>

/// What the headers and hooks leave on declarations for the lowering steps. They are section names, as those
/// reach the IR even where there is no definition.
namespace hone::dialect::marks {

inline constexpr llvm::StringLiteral managed = "hone.managed";
/// An `extern __shared__` variable that has a size.
inline constexpr llvm::StringLiteral definedShared = "hone.defined_shared";
/// A __device__ function that host code names.
inline constexpr llvm::StringLiteral deviceOnly = "hone.device_only";
/// `operator new`, in a program that can load more device code as it runs.
inline constexpr llvm::StringLiteral loadsCode = "hone.loads_code";

} // namespace hone::dialect::marks
