#pragma once

#include <string>
#include <string_view>

namespace hone::dialect {

/// Doubles each % that begins a name, as in %laneid. nvcc passes those on, and Clang takes them for operands.
std::string escapeRegisterNames(std::string_view assembly);

/// The inverse, for statements without operands, in which Clang leaves %% as it is and nvcc does not.
std::string unescapePercents(std::string_view assembly);

} // namespace hone::dialect
