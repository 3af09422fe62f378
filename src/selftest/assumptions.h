#pragma once

#include "gpu/driver_calls.h"
#include "protocol/self_test.h"

namespace hone::selftest {

/// Throws an Error if the device gives no context, or runs out of memory.
protocol::SelfTest testAssumptions(const gpu::DriverCalls &calls, int ordinal);

} // namespace hone::selftest
