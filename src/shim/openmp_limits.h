#pragma once

namespace hone::shim {

/// How many variables a parallel region may use from outside, if openmp.cpp is to run it.
inline constexpr unsigned maxOpenMpCaptures = 64;

} // namespace hone::shim
