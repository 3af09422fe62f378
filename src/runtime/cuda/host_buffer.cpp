#include "runtime/cuda/host_buffer.h"

#include <cstring>

namespace hone::runtime {

constexpr size_t flagCapacity = 8192;

void HostBuffer::allocate(const DriverApi &driver) {
  // With unified addressing, the device reaches this memory at the host's address.
  broken_ =
      driver.eventCreate(&copied_, CU_EVENT_DISABLE_TIMING) != CUDA_SUCCESS ||
      driver.memHostAlloc(reinterpret_cast<void **>(&memory_), copyCapacity + flagCapacity * sizeof(uint32_t),
                          CU_MEMHOSTALLOC_DEVICEMAP) != CUDA_SUCCESS;
}

volatile uint32_t *HostBuffer::reserveFlags(size_t count) {
  if (broken_ || flagCount_ + count > flagCapacity)
    return nullptr;
  flagCount_ += count;
  return reinterpret_cast<uint32_t *>(memory_ + copyCapacity) + (flagCount_ - count);
}

bool HostBuffer::isFree(const DriverApi &driver) {
  if (!current_)
    return !broken_;
  const RelaxedCapture relaxed(driver);
  const CUresult status = broken_ ? CUDA_ERROR_UNKNOWN : driver.eventQuery(copied_);
  if (status == CUDA_ERROR_NOT_READY)
    return false;
  broken_ = status != CUDA_SUCCESS;
  if (broken_)
    current_->pieces.clear();
  const char *next = memory_;
  for (protocol::TablePiece &piece : current_->pieces) {
    std::memcpy(piece.bytes.data(), next, piece.bytes.size());
    next += piece.bytes.size();
  }
  current_->done = true;
  current_.reset();
  return !broken_;
}

std::shared_ptr<TableCopy> HostBuffer::copy(const DriverApi &driver, protocol::TableBytes pieces,
                                            std::span<const uint64_t> addresses, CUstream stream) {
  const RelaxedCapture relaxed(driver);
  current_ = std::make_shared<TableCopy>();
  size_t used = 0;
  for (size_t i = 0; i < pieces.size(); ++i)
    if (const size_t size = pieces[i].bytes.size();
        used + size <= copyCapacity &&
        driver.memcpyDtoHAsync(memory_ + used, addresses[i], size, stream) == CUDA_SUCCESS) {
      used += size;
      current_->pieces.push_back(std::move(pieces[i]));
    }
  broken_ = driver.eventRecord(copied_, stream) != CUDA_SUCCESS;
  return current_;
}

} // namespace hone::runtime
