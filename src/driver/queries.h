#pragma once

#include "driver/options/options.h"

namespace hone::driver {

/// The text of --help, --version and the like.
std::string answer(Query query);

} // namespace hone::driver
