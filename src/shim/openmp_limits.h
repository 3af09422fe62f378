#pragma once

namespace hone {

/// How many variables a parallel region may use from outside, if openmp.cpp is to run it.
inline constexpr unsigned maxOpenMpCaptures = 64;

} // namespace hone
