#pragma once

#include "ptx/body.h"

namespace hone::emulator {

/// Fuses a `mul` and the `add`s or `sub`s that use it into `fma`s, where none has a rounding mode, as ptxas
/// does. Each instruction keeps its place; a `mul` that is no longer needed becomes a `nop`.
void contract(ptx::Body &body);

} // namespace hone::emulator
