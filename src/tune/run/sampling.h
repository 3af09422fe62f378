#pragma once

#include "tune/run/compiler.h"
#include "tune/run/outcome.h"

namespace hone::tune {

/// Emulates a few blocks on copies of the arguments, and scales their counts to the grid. For workers; throws
/// a Rejection.
Outcome sample(const Spec &spec, const KernelCode &code, const Shape &shape, const gpu::Device &device);

} // namespace hone::tune
