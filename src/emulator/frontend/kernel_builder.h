#pragma once

#include "emulator/frontend/program.h"

namespace hone::emulator {

/// Decodes a kernel and all that it may call, for a device of `arch`. Throws if their PTX is malformed; an
/// instruction that the emulator lacks throws only when it is run.
std::unique_ptr<Kernel> buildKernel(Program &program, const Symbol &entry, unsigned arch,
                                    bool checked = false);

} // namespace hone::emulator
