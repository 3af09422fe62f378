#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace hone::instruction_forms {

// A type is PTX's ("s32", "f16x2", "pred"), or one of two with values of their own: "count" for shifts, bit
// positions and lanes, and "angle" for an f32 within the range of sin.approx.

/// Of the register that holds it.
unsigned bitsOf(const std::string &type);

/// All combinations of the types' edge values; fewer values of each, the more types there are.
std::vector<std::vector<uint64_t>> edgeOperands(const std::vector<std::string> &types);

/// Whether two results of an approximate instruction are within its error of each other.
bool areClose(const std::string &type, uint64_t first, uint64_t second);

} // namespace hone::instruction_forms
