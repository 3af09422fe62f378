#pragma once

#include <span>
#include <string_view>

namespace hone::dialect {

/// Clang's names, without -W, for the warning that nvcc knows by this number or name. None if Clang has no
/// such warning.
std::span<const std::string_view> clangWarningsFor(std::string_view nvccWarning);

} // namespace hone::dialect
