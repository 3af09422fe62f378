#pragma once

#include "driver/options/options.h"

#include <string_view>

namespace hone::driver {

/// Splits at white space as a shell does, removing quotes. Nothing is expanded.
Arguments splitWords(std::string_view text);

/// The words as a line that a shell would split in the same way.
std::string joinWords(const Arguments &words);

} // namespace hone::driver
