#pragma once

#include <vector>

namespace hone::emulator {

/// Orders the blocks that block 0 reaches so that each comes after all that lead to it, back edges aside, and
/// a loop comes whole before what follows it. Running the earliest block first then reconverges a warp at the
/// same places however the compiler laid the code out.
std::vector<unsigned> orderForReconvergence(const std::vector<std::vector<unsigned>> &successors);

} // namespace hone::emulator
