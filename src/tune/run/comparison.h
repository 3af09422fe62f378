#pragma once

#include "tune/spec/arguments.h"

namespace hone::tune {

// Each says how an argument's output is wrong, or nothing if it is right.

std::optional<std::string> missedExpectation(const Argument &argument, std::span<const std::byte> output);

/// Integers must be equal. A real may differ by `tolerance` times the sum of its own size and the buffer's
/// mean size, as sums in another order round differently. The default suits the type.
std::optional<std::string> differenceFromBaseline(const Argument &argument, std::span<const std::byte> output,
                                                  std::span<const std::byte> baseline,
                                                  std::optional<double> tolerance);

} // namespace hone::tune
