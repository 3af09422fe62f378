#pragma once

// The text of inline PTX as LLVM holds it, in which an operand is $1 or ${1:modifier}, and $$ is a dollar
// sign.

#include "ptx/effects.h"

#include <optional>
#include <string>
#include <string_view>

namespace hone::ptx {

/// All that the statement may do. Effect::All if it does not parse.
Effects effectsOfInlineStatement(std::string_view text);

/// The statement as an ordinary load, if it is how the toolkit writes __ldg for its 16-bit floating-point
/// types: `ld.global.nc` of untyped bits.
std::optional<std::string> withoutReadOnlyHint(std::string_view text);

} // namespace hone::ptx
