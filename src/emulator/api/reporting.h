#pragma once

#include "variant/report.h"

namespace hone::emulator {

/// If HONE_REPORT names a file, makes this process write it at exit. A shell or `time` that merely has the
/// emulator preloaded never calls this.
void claimReport();

bool reportIsWanted();

void reportLaunch(std::string_view entryName, unsigned registers, const Counters &counters);

} // namespace hone::emulator
