#pragma once

#include "driver/options/options.h"

namespace hone::driver {

/// Whether the caller is ccache or sccache. These judge by the text of -E whether anything has changed, so
/// they get that of every side, or they would miss code that only the host sees.
bool isRunByCompilerCache();

/// Whether this is sccache's --dryrun. sccache does not run nvcc: it asks for the steps, runs them itself,
/// and caches those that look like a C++ compiler's. So it is told of one step: honecc under the name c++,
/// with the whole command in one word.
bool isSccacheAskingForSteps(const Arguments &arguments);
void printStepForSccache(Arguments arguments);

/// Whether `program`, our own name, is that of such a step.
bool isStepForSccache(std::string_view program);

/// The honecc command that the step's arguments stand for. Empty if sccache only asks what compiler this is,
/// which g++ is to answer.
Arguments commandOfStep(const Arguments &arguments);

} // namespace hone::driver
