#pragma once

#include "cli/request.h"
#include "gpu/toolkit.h"

namespace hone::cli {

/// The command with which stock Clang builds what nvcc would with `nvccArguments`, as its users would write
/// it. It links the shared runtime. Options with no counterpart are passed on as
/// they are.
Words stockClangCommand(const Words &nvccArguments, const gpu::Toolkit &toolkit);

} // namespace hone::cli
