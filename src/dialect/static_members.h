#pragma once

#include "dialect/fix_its.h"

namespace hone::dialect {

/// nvcc takes `object.member` for a constant if the member is a static one, whatever the object. Clang does
/// not, and `note` says that it cannot evaluate an object. The edits reach the member through its class.
Edits nameStaticMember(const clang::Diagnostic &note, clang::Sema &sema);

} // namespace hone::dialect
