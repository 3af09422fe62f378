#include "runtime/plans/scratch_memory.h"

#include <utility>

namespace hone::runtime {

/// It is kept, so it is held to far less than a check's copies.
constexpr uint64_t partOfFreeMemory = 64;

void ScratchMemory::release(CUstream stream) {
  if (start_)
    memory_.release(std::exchange(start_, 0), stream);
}

std::optional<ScratchMemory::Addresses> ScratchMemory::addressesFor(uint64_t bytes, CUstream stream) {
  if (bytes >= refused_)
    return std::nullopt;
  if (!start_ || bytes > bytes_) {
    release(stream);
    start_ = memory_.allocate(alignment + bytes, partOfFreeMemory, stream);
    (start_ ? bytes_ : refused_) = bytes;
    launches_ = 0;
  }
  if (!start_ || (launches_ == 0 && driver_.memsetD32Async(start_, 0, 2, stream) != CUDA_SUCCESS))
    return std::nullopt;
  return Addresses{start_ + alignment, start_ + launches_ % 2 * sizeof(uint32_t),
                   start_ + (launches_ + 1) % 2 * sizeof(uint32_t), &launches_};
}

} // namespace hone::runtime
