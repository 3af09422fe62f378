#pragma once

#include <span>
#include <string_view>

namespace clang {
class Preprocessor;
} // namespace clang

namespace hone::dialect {

/// Clang's names, without -W, for the warning that nvcc knows by this number or name. None if Clang has no
/// such warning.
std::span<const std::string_view> clangWarningsFor(std::string_view nvccWarning);

/// Teaches Clang `#pragma nv_diag_suppress` and nvcc's other pragmas.
void addPragmaHandlers(clang::Preprocessor &preprocessor);

} // namespace hone::dialect
