#pragma once

#include <vector>

namespace hone::gpu {

/// The compute capability of each GPU that NVIDIA's driver offers (86 for 8.6). Empty without a driver.
std::vector<unsigned> installedComputeCapabilities();

} // namespace hone::gpu
