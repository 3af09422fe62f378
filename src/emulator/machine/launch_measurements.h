#pragma once

#include "emulator/machine/launch.h"

namespace hone::emulator {

/// Turns the sums over the blocks that were counted into the measurements of the whole launch.
void completeMeasurements(Measurements &measurements, const Launch &launch, const GridFootprint &footprint,
                          const GridFootprint::Sample &sample);

} // namespace hone::emulator
