#pragma once

#include "model/time_model.h"

namespace hone::model {

/// Adds what ptxas's spills take, which PTX does not show.
void addSpills(const Profile &profile, const Caches &caches, Workload &work, Traffic &traffic);

} // namespace hone::model
