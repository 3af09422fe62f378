#pragma once

#include <llvm/ADT/StringRef.h>

/// What the headers and hooks leave for the lowering steps. Those on declarations are section names, as these
/// reach the IR even where there is no definition.
namespace hone::dialect::marks {

inline constexpr llvm::StringLiteral managed = "hone.managed";
/// An `extern __shared__` variable that has a size.
inline constexpr llvm::StringLiteral definedShared = "hone.defined_shared";
/// A __device__ function that host code names.
inline constexpr llvm::StringLiteral deviceOnly = "hone.device_only";
/// The attribute of a function or variable that the device names and only the host has.
inline constexpr llvm::StringLiteral hostOnly = "hone.host_only";
/// The attribute of a variable that the source declares `__constant__`. Clang puts others there too.
inline constexpr llvm::StringLiteral declaredConstant = "hone.declared_constant";
/// `operator new`, in a program that can load more device code as it runs.
inline constexpr llvm::StringLiteral loadsCode = "hone.loads_code";
/// How the names begin of the functions that load it.
inline constexpr llvm::StringLiteral codeLoaders[] = {"dlopen", "dlmopen", "cudaLibraryLoad",
                                                      "cudaGetDriverEntryPoint"};
/// The function through which the address of an argument goes if it must not be copied.
inline constexpr llvm::StringLiteral inPlace = "__hone_in_place";
/// The function that stands for all texture instructions under this macro. See clang_wrapper.h.
inline constexpr llvm::StringLiteral texture = "__hone_texture",
                                     withoutTextures = "__HONE_CUDA_WITHOUT_TEXTURES";
/// The priority of a global variable's initialiser that names none. Higher ones only give an order.
inline constexpr unsigned defaultPriority = 65535;

} // namespace hone::dialect::marks
