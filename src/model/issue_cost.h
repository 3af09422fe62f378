#pragma once

#include "ptx/body.h"

namespace hone {

/// For each instruction of the body, how many SASS instructions a warp issues to execute it. Where ptxas
/// makes one instruction of two, such as a multiplication and the addition that uses it, the second bears the
/// cost.
std::vector<float> issueCosts(const ptx::Body &body);

} // namespace hone
