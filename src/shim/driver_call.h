#pragma once

#include <cudaTypedefs.h>
#include <cuda_runtime_api.h>

namespace hone_shim_v4 {

/// The shim links none of Hone's libraries, and so cannot use gpu/driver_calls.
///
/// Null if the driver lacks it. The driver's calls leave the program's last error alone.
template <class Call> Call driverCall(const char *name) {
  constexpr unsigned version = 13000;
  void *address = nullptr;
  cudaGetDriverEntryPointByVersion(name, &address, version, cudaEnableDefault, nullptr);
  return reinterpret_cast<Call>(address);
}

} // namespace hone_shim_v4
