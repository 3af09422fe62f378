#pragma once

#include "emulator/api/core/module.h"
#include "emulator/machine/launch.h"

namespace hone::emulator {

/// If HONE_REPORT names a file, makes this process write it at exit. A shell or `time` that merely has the
/// emulator preloaded never calls this.
void claimReport();

bool reportIsWanted();

/// The nanoseconds of all launches that have ended, or -1 without a report.
double modelledTimeSoFar();

void reportLaunch(const Function &function, const Launch &launch, const Measurements &measurements);

} // namespace hone::emulator
