#pragma once

#include "driver/options/options.h"

namespace clang {
class CompilerInvocation;
} // namespace clang

namespace hone::driver {

/// nvcc has the host compiler preprocess both sides, so they agree on __OPTIMIZE__, __AVX2__ and all else
/// that it predefines. This gives `device` the macros of the host side, apart from those of CUDA itself.
void adoptHostMacros(clang::CompilerInvocation &device, const Arguments &hostArguments);

} // namespace hone::driver
