#include "emulator/instructions/bulk_copy.h"

#include "emulator/instructions/footprint.h"
#include "emulator/machine/tensor_map.h"

#include <cstring>

namespace hone::emulator {

void CopyTarget::takeCompletion(Decoder &decoder, size_t barrierAt, size_t receiversAt) {
  if (decoder.takeOne({"bulk_group", "mbarrier::complete_tx::bytes"}))
    barrier = decoder.address(barrierAt, ptx::Space::Shared);
  if (decoder.take("multicast::cluster"))
    receivers = decoder.source(receiversAt, ptx::Type::U16);
}

void moveAsync(Warp &warp, unsigned lane, std::span<std::byte> to, std::span<const std::byte> from,
               const MemoryBarrier *barrier, Reduction reduction, unsigned elementBytes) {
  if (warp.observer)
    warp.observer->copyAsync(warp, lane, to, from, barrier ? barrier->place() : nullptr,
                             reduction != nullptr);
  if (!reduction)
    std::memmove(to.data(), from.data(), from.size());
  for (size_t offset = 0; reduction && offset < from.size(); offset += elementBytes)
    reduction(&to[offset], &from[offset]);
}

void ChunkCounter::add(uint64_t address, uint32_t bytes) {
  for (uint32_t done = 0; warp_.meter && done < bytes; done += chunkBytes) {
    starts_[count_++] = address + done;
    if (count_ == starts_.size())
      flush();
  }
}

void ChunkCounter::flush() {
  if (count_ != 0)
    countAccess(warp_, space_, access_, {std::span(starts_).first(std::exchange(count_, 0)), chunkBytes},
                chunkBytes);
}

} // namespace hone::emulator
