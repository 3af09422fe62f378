#pragma once

#include "dialect/warning_choice.h"

namespace clang {
class CompilerInstance;
} // namespace clang

namespace hone::dialect {

/// Has `compiler`, whose own -W options must be empty, warn only where nvcc would. Each side reads the whole
/// file, but speaks only of the functions that it compiles, and of a template only when it is instantiated.
/// Warnings reach the compiler's consumer at the end of the file, as errors if the options say so.
void filterWarnings(clang::CompilerInstance &compiler, const WarningOptions &options);

} // namespace hone::dialect
