#pragma once

#include "model/time_model.h"
#include "tune/spec/space.h"

namespace hone::tune {

struct Rival {
  Configuration configuration;
  model::Demands demands;
};

/// All rivals, in the order in which to run them. The model's errors are alike for configurations that are
/// alike, so the first `count` are not just its favourites: they are the set that is likeliest to hold a
/// near-best one if it has misjudged a part of the GPU, or the effect of a parameter's value.
std::vector<Configuration> orderForRunning(const Space &space, std::vector<Rival> rivals, size_t count);

} // namespace hone::tune
