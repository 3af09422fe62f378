#pragma once

#include "model/time_model.h"

namespace hone::jit {

struct Contender {
  model::Demands demands;
  /// Its transform for few threads or queues, if any. The estimate errs alike for forms of one kind, so the
  /// clock gets the best of each.
  std::string_view kind{};
  /// Only the data decides whether it gains.
  bool isUnsure = false;
};

/// The indices, in order, of the few proposals that are worth timing: the fastest of those that the model
/// expects to gain on `plain`, and of each kind.
std::vector<size_t> shortlist(const model::Demands &plain, std::span<const Contender> proposals);

/// The proposal that the model expects to win a contest, if that is not `plain`.
std::optional<size_t> favouriteOf(const model::Demands &plain, std::span<const Contender> proposals);

/// Whether an estimate is so far ahead that its form is made with the variant, and runs from the first
/// launch.
bool isSureGain(double plainNanoseconds, double nanoseconds);

} // namespace hone::jit
