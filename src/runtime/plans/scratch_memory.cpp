#include "runtime/plans/scratch_memory.h"

namespace hone::runtime {

/// The program's own allocations must not fail for it.
constexpr uint64_t partOfFreeMemory = 64;

void ScratchMemory::request(uint64_t bytes, CUstream stream) {
  if (start_)
    return;
  start_ = std::make_shared<std::optional<CUdeviceptr>>();
  bytes_ = bytes;
  launches_ = 0;
  if (driver_.streamGetId(stream, &stream_) != CUDA_SUCCESS) {
    *start_ = 0;
    return;
  }
  loader_.atSafePoint([&driver = driver_, start = start_, bytes] {
    size_t free = 0;
    size_t total = 0;
    if (CUdeviceptr &address = start->emplace(); driver.memGetInfo(&free, &total) != CUDA_SUCCESS ||
                                                 bytes > free / partOfFreeMemory ||
                                                 driver.memAlloc(&address, alignment + bytes) != CUDA_SUCCESS)
      address = 0;
  });
}

void ScratchMemory::release() {
  if (start_)
    loader_.atSafePoint([&driver = driver_, start = std::move(start_)] {
      if (const CUdeviceptr address = start->value_or(0))
        driver.memFree(address);
    });
}

std::optional<ScratchMemory::Addresses> ScratchMemory::addressesFor(uint64_t bytes, CUstream stream) {
  // A new stream may have the handle of one that was destroyed while its work was still running, but not its
  // id.
  unsigned long long id = 0;
  if (!isAllocated() || bytes > bytes_ || driver_.streamGetId(stream, &id) != CUDA_SUCCESS || id != stream_)
    return std::nullopt;
  const CUdeviceptr counters = start_->value_or(0);
  if (launches_ == 0 && driver_.memsetD32Async(counters, 0, 2, stream) != CUDA_SUCCESS)
    return std::nullopt;
  return Addresses{counters + alignment, counters + launches_ % 2 * sizeof(uint32_t),
                   counters + (launches_ + 1) % 2 * sizeof(uint32_t), &launches_};
}

} // namespace hone::runtime
