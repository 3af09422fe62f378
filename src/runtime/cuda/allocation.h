#pragma once

#include <cstdint>
#include <cudaTypedefs.h>
#include <iterator>

namespace hone::runtime {

struct AddressRange {
  uint64_t begin;
  uint64_t end;

  bool empty() const { return begin >= end; }
  bool meets(const AddressRange &other) const { return begin < other.end && other.begin < end; }
  bool holds(const AddressRange &other) const { return begin <= other.begin && other.end <= end; }
};

struct Allocation : AddressRange {
  /// The device whose memory it is; -1 if it is managed, which all can read.
  int device = -1;
  /// A pool's memory may go at some point in a stream, after the host has last seen it.
  bool pooled = false;
};

/// The allocation around `address`; empty unless it is from cudaMalloc, cudaMallocManaged or a pool. One
/// array may span several ranges that the program mapped or registered itself, and those may have holes.
inline Allocation plainAllocation(PFN_cuPointerGetAttributes_v7000 pointerAttributes, uint64_t address) {
  CUdeviceptr start = 0;
  size_t size = 0;
  unsigned fromMalloc = 0;
  unsigned managed = 0;
  CUmemoryPool pool = nullptr;
  int device = 0;
  CUpointer_attribute questions[] = {CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                     CU_POINTER_ATTRIBUTE_RANGE_SIZE,
                                     CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE,
                                     CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                     CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE,
                                     CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  void *answers[] = {&start, &size, &fromMalloc, &managed, &pool, &device};
  const bool plain = pointerAttributes(std::size(questions), questions, answers, address) == CUDA_SUCCESS &&
                     (fromMalloc || managed || pool);
  return plain ? Allocation{{start, start + size}, managed ? -1 : device, pool != nullptr} : Allocation{};
}

} // namespace hone::runtime
