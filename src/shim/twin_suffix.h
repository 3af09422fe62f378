#pragma once

namespace hone::shim {

/// Ends the name of a kernel's twin for large blocks (gpu/large_blocks.h).
constexpr char twinSuffix[] = "$hone$large_blocks";

} // namespace hone::shim
