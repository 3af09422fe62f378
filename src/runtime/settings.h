#pragma once

// What the environment asks of the runtime.

#include "runtime/runtime.h"

namespace hone::runtime {

/// Nothing if specialisation is off. A value that Hone does not know is reported if `complains`.
std::optional<Policy> policyInEnvironment(bool complains);
CompilerSettings compilerInEnvironment();
/// Empty if there is none, or if its file cannot be used, which is reported.
protocol::Shipment shipmentInEnvironment();

} // namespace hone::runtime
