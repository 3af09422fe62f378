#pragma once

#include "model/time_model.h"

namespace hone::jit {

/// The indices, in order, of the few proposals that are worth timing: the fastest of those that the model
/// expects to gain on `plain`.
std::vector<size_t> shortlist(const model::Demands &plain, std::span<const model::Demands> proposals);

/// The proposal that the model expects to win a contest, if that is not `plain`.
std::optional<size_t> favouriteOf(const model::Demands &plain, std::span<const model::Demands> proposals);

/// Whether an estimate is so far ahead that its form is made with the variant, and runs from the first
/// launch.
bool isSureGain(double plainNanoseconds, double nanoseconds);

} // namespace hone::jit
