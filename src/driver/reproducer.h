#pragma once

#include "driver/options/options.h"

namespace hone::driver {

/// Packs the command's inputs, the headers of theirs that are not the system's or the toolkit's, and a script
/// that compiles them again, into `options.reproducerFile`.
void writeReproducer(const Options &options);

/// After a crash, has a new process do that. Returns the file, or nothing if there is none.
std::string leaveReproducer(const Arguments &commandLine);

} // namespace hone::driver
