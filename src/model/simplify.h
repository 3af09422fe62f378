#pragma once

#include "ptx/control_flow.h"

namespace hone::model {

/// The body as ptxas sees it after its first passes, for estimates only: arithmetic whose upper half is never
/// needed has 32 bits, and copies, repeated expressions and unused results are gone. Instructions keep their
/// indices; one that is gone is a `nop`.
ptx::Body simplified(ptx::Body body, const ptx::ControlFlow &flow);

} // namespace hone::model
