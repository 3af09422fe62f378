#pragma once

// The shim's choice between a kernel and its twin for large blocks (gpu/large_blocks.h).

#include "shim/driver_call.h"
#include "shim/twin_suffix.h"

#include <stdint.h>
#include <string.h>

namespace hone_shim_v4 {

/// Null if it has none.
inline cudaKernel_t twinOf(const void *function) {
  const auto getName = driverCall<PFN_cuKernelGetName_v12030>("cuKernelGetName");
  const auto getLibrary = driverCall<PFN_cuKernelGetLibrary_v12050>("cuKernelGetLibrary");
  const auto getKernel = driverCall<PFN_cuLibraryGetKernel_v12000>("cuLibraryGetKernel");
  cudaKernel_t kernel = nullptr;
  CUlibrary library = nullptr;
  const char *name = nullptr;
  if (!getName || !getLibrary || !getKernel || cudaGetKernel(&kernel, function) != cudaSuccess ||
      getName(&name, kernel) != CUDA_SUCCESS || getLibrary(&library, kernel) != CUDA_SUCCESS)
    return nullptr;
  const size_t length = strlen(name);
  auto *twinName = static_cast<char *>(__builtin_alloca(length + sizeof hone::shim::twinSuffix));
  memcpy(mempcpy(twinName, name, length), hone::shim::twinSuffix, sizeof hone::shim::twinSuffix);
  return getKernel(&kernel, library, twinName) == CUDA_SUCCESS ? kernel : nullptr;
}

inline void copyAttributes(const cudaFuncAttributes &from, const void *twin) {
  cudaFuncAttributes own{};
  cudaFuncGetAttributes(&own, twin);
  const auto copy = [&](cudaFuncAttribute attribute, int cudaFuncAttributes::*field) {
    if (own.*field != from.*field)
      cudaFuncSetAttribute(twin, attribute, from.*field);
  };
  copy(cudaFuncAttributeMaxDynamicSharedMemorySize, &cudaFuncAttributes::maxDynamicSharedSizeBytes);
  copy(cudaFuncAttributePreferredSharedMemoryCarveout, &cudaFuncAttributes::preferredShmemCarveout);
  copy(cudaFuncAttributeRequiredClusterWidth, &cudaFuncAttributes::requiredClusterWidth);
  copy(cudaFuncAttributeRequiredClusterHeight, &cudaFuncAttributes::requiredClusterHeight);
  copy(cudaFuncAttributeRequiredClusterDepth, &cudaFuncAttributes::requiredClusterDepth);
  copy(cudaFuncAttributeNonPortableClusterSizeAllowed, &cudaFuncAttributes::nonPortableClusterSizeAllowed);
}

/// Kernels that have fitted a block, each in one word with the block's size and the device.
inline uint64_t knownToFit[61];

/// The kernel itself or, if its registers leave no room for the block, its twin.
inline const void *kernelFor(const void *function, dim3 block) {
  constexpr uint64_t alwaysFits = 256, largestBlock = 1024;
  const uint64_t threads = uint64_t{block.x} * block.y * block.z;
  int device = 0;
  if (threads <= alwaysFits || threads > largestBlock || cudaGetDevice(&device) != cudaSuccess)
    return function;
  const uint64_t key =
      reinterpret_cast<uint64_t>(function) ^ (threads - 1) << 48 ^ static_cast<uint64_t>(device) << 58;
  uint64_t *slot = knownToFit + key % (sizeof knownToFit / sizeof *knownToFit);
  cudaFuncAttributes attributes{};
  if (__atomic_load_n(slot, __ATOMIC_RELAXED) == key ||
      cudaFuncGetAttributes(&attributes, function) != cudaSuccess)
    return function;
  if (threads <= static_cast<uint64_t>(attributes.maxThreadsPerBlock)) {
    __atomic_store_n(slot, key, __ATOMIC_RELAXED);
    return function;
  }
  const void *twin = twinOf(function);
  if (twin)
    copyAttributes(attributes, twin);
  return twin ? twin : function;
}

} // namespace hone_shim_v4
