#pragma once

#include "tune/spec/settings.h"

namespace hone::tune {

/// Writes the results and their picture, and prints the winner. Throws if no configuration works.
void tune(const Settings &settings);

} // namespace hone::tune
