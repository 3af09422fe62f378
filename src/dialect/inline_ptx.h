#pragma once

#include <string>
#include <string_view>

namespace hone::dialect {

/// Stands for nvcc's "C", whose operand is a constant string to put into the text. Clang accepts it for a
/// pointer, and no program has a reason to write it.
inline constexpr std::string_view stringConstraint = "ln";

/// Doubles each % that begins a name, as in %laneid. nvcc passes those on, and Clang takes them for operands.
std::string escapeRegisterNames(std::string_view assembly);

/// Turns each %% into %, for statements without operands, in which Clang leaves it as it is and nvcc does
/// not.
std::string unescapePercents(std::string_view assembly);

/// Puts `text` in place of operand `index` in LLVM's form of a statement, and renumbers those after it.
std::string spliceOperand(std::string_view assembly, unsigned index, std::string_view text);

} // namespace hone::dialect
