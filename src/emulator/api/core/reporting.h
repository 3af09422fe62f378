#pragma once

#include "emulator/api/core/module.h"
#include "emulator/machine/launch.h"

namespace hone::emulator {

/// If HONE_REPORT names a file, makes this process write it at exit. A shell or `time` that merely has the
/// emulator preloaded never calls this.
void claimReport();

/// The nanoseconds of all launches that have ended, or -1 without a report.
double modelledTimeSoFar();

/// Sets whether and how the launch is measured.
void prepareForReport(Launch &launch, Context &context);

void reportLaunch(const Function &function, const Launch &launch, const LaunchOutput &output, bool isInGraph);

} // namespace hone::emulator
