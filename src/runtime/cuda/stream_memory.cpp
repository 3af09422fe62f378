#include "runtime/cuda/stream_memory.h"

#include <utility>

namespace hone::runtime {

CUdeviceptr StreamMemory::allocate(uint64_t bytes, uint64_t parts, CUstream stream) {
  const RelaxedCapture relaxed(driver_);
  CUmemPoolProps properties{.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                            .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE}};
  if (!pool_ && (driver_.ctxGetDevice(&properties.location.id) != CUDA_SUCCESS ||
                 driver_.memPoolCreate(&pool_, &properties) != CUDA_SUCCESS))
    return 0;
  size_t free = 0, total = 0;
  CUdeviceptr start = 0;
  return driver_.memGetInfo(&free, &total) == CUDA_SUCCESS && bytes <= free / parts &&
                 driver_.memAllocFromPoolAsync(&start, bytes, pool_, stream) == CUDA_SUCCESS
             ? *taken_.insert(start).first
             : 0;
}

void StreamMemory::release(CUdeviceptr start, CUstream stream) {
  taken_.erase(start);
  const RelaxedCapture relaxed(driver_);
  driver_.memFreeAsync(start, stream);
}

void StreamMemory::freeAll() {
  for (const CUdeviceptr start : std::exchange(taken_, {}))
    driver_.memFree(start);
}

} // namespace hone::runtime
