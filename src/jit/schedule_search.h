#pragma once

#include "jit/form_builder.h"

namespace hone::jit {

struct RatedSchedule {
  pipeline::Recipe recipe;
  double nanoseconds = 0;
};

struct SearchResult {
  /// Of the plain form, by the same estimate.
  double plainNanoseconds = 0;
  /// Those that are expected to gain, in the order in which they are worth a compile. The best is the first,
  /// and no two merge the same threads.
  std::vector<RatedSchedule> schedules;
  /// The first step that each reason has ruled out, unless the reason is only the launch's size.
  std::vector<protocol::FormReview> refusals;
  /// The estimates guess at trips or addresses that the data decides.
  bool restsOnData = false;
};

/// Ranks schedules by the model, without compiling any. Each round adds a step or a few to the `width` best.
SearchResult searchSchedules(const FormBuilder &builder, unsigned width);

} // namespace hone::jit
