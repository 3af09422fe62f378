#pragma once

#include "ptx/effects.h"

#include <optional>
#include <string_view>

namespace hone::ptx {

/// What reading the special register `name`, such as "%tid", tells a thread. Nothing if PTX has none so
/// named.
std::optional<Effect> effectOfSpecialRegister(std::string_view name);

} // namespace hone::ptx
