#pragma once

#include <clang/AST/Attr.h>

namespace hone::dialect {

/// Whether the source has this attribute. Clang infers others, as for constexpr functions and lambdas.
template <class Attribute> bool isMarked(const clang::Decl &declaration) {
  const auto *attribute = declaration.getAttr<Attribute>();
  return attribute && !attribute->isImplicit();
}

inline bool runsOnlyOnDevice(const clang::Decl &function) {
  return function.hasAttr<clang::CUDAGlobalAttr>() ||
         (isMarked<clang::CUDADeviceAttr>(function) && !function.hasAttr<clang::CUDAHostAttr>());
}

} // namespace hone::dialect
