#pragma once

#include <cstdint>

namespace hone {

constexpr uint64_t divideRoundingUp(uint64_t value, uint64_t unit) { return (value + unit - 1) / unit; }
constexpr uint64_t roundUp(uint64_t value, uint64_t unit) { return divideRoundingUp(value, unit) * unit; }

} // namespace hone
