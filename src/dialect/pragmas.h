#pragma once

namespace clang {
class Preprocessor;
} // namespace clang

namespace hone::dialect {

/// Teaches Clang `#pragma nv_diag_suppress` and nvcc's other pragmas.
void addPragmaHandlers(clang::Preprocessor &preprocessor);

} // namespace hone::dialect
