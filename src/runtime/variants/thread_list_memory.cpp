#include "runtime/variants/thread_list_memory.h"

namespace hone::runtime {
namespace {

/// The program's own allocations must not fail for it.
constexpr uint64_t partOfFreeMemory = 64;
constexpr uint64_t maxThreads = uint64_t{1} << 30;
/// The counts have a cache line to themselves.
constexpr uint64_t countBytes = 128;

uint64_t threadsOf(const HoneLaunch &launch) {
  const uint64_t blocks = volume(launch.config.gridDim);
  return blocks > maxThreads ? UINT64_MAX : blocks * volume(launch.config.blockDim);
}

} // namespace

void ThreadListMemory::request(const Services &services, const HoneLaunch &launch, unsigned recordBytes) {
  if (start_)
    return;
  const DriverApi &driver = services.driver;
  start_ = std::make_shared<std::optional<CUdeviceptr>>();
  threads_ = threadsOf(launch);
  launches_ = 0;
  if (threads_ > maxThreads || driver.streamGetId(launch.config.stream, &stream_) != CUDA_SUCCESS) {
    *start_ = 0;
    return;
  }
  services.loader.atSafePoint([&driver, start = start_, bytes = threads_ * recordBytes] {
    size_t free = 0;
    size_t total = 0;
    if (CUdeviceptr &address = start->emplace();
        driver.memGetInfo(&free, &total) != CUDA_SUCCESS || bytes > free / partOfFreeMemory ||
        driver.memAlloc(&address, countBytes + bytes) != CUDA_SUCCESS)
      address = 0;
  });
}

void ThreadListMemory::release(const Services &services) {
  if (start_)
    services.loader.atSafePoint([&driver = services.driver, start = std::move(start_)] {
      if (const CUdeviceptr address = start->value_or(0))
        driver.memFree(address);
    });
}

bool ThreadListMemory::lendTo(const DriverApi &driver, const HoneLaunch &launch, Choice &choice) {
  // A new stream may have the handle of one that was destroyed while its work was still running, but not its
  // id.
  unsigned long long stream = 0;
  if (!isAllocated() || threadsOf(launch) > threads_ ||
      driver.streamGetId(launch.config.stream, &stream) != CUDA_SUCCESS || stream != stream_)
    return false;
  const CUdeviceptr start = start_->value_or(0);
  if (launches_ == 0 && driver.memsetD32Async(start, 0, 2, launch.config.stream) != CUDA_SUCCESS)
    return false;
  choice.made = &launches_;
  choice.add(start + launches_ % 2 * sizeof(uint32_t));
  choice.add(start + (launches_ + 1) % 2 * sizeof(uint32_t));
  choice.add(start + countBytes);
  return true;
}

} // namespace hone::runtime
