#pragma once

#include "gpu/device_limits.h"

namespace hone::gpu {

/// The known devices, and further cards of their architectures.
std::span<const DeviceLimits> knownProducts();

/// By "sm_86", or by a name such as "RTX 3090" or "NVIDIA A100-SXM4-40GB". Null if there is none.
const DeviceLimits *findProduct(std::string_view name);

/// Throws for an unknown one, with the names of those that are known.
const DeviceLimits &productNamed(std::string_view name);

} // namespace hone::gpu
