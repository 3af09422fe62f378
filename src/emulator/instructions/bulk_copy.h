#pragma once

// What bulk copies have in common, with or without a tensor map.

#include "emulator/instructions/atomic.h"
#include "emulator/instructions/memory_barrier.h"
#include "emulator/machine/cluster.h"

namespace hone::emulator {

/// Where an asynchronous copy goes, and what learns of its end.
struct CopyTarget {
  AddressOperand to;
  std::optional<AddressOperand> barrier{};
  /// The blocks of the cluster that get a copy.
  Slot receivers{};

  /// Takes the modifiers for completion and multicast. The mbarrier is the operand at `barrierAt`, and the
  /// mask of receivers that at `receiversAt`.
  void takeCompletion(Decoder &decoder, size_t barrierAt, size_t receiversAt);

  /// Calls `copy(address, barrier)` for each block that gets the data, which gives the number of bytes that
  /// it has moved. The barrier may be null.
  void deliver(Warp &warp, unsigned lane, const auto &copy) const {
    const auto toBlock = [&](const auto &placed) {
      std::optional<MemoryBarrier> completion;
      if (barrier)
        completion.emplace(warp, lane, barrier->space, placed(barrier->of(warp, lane)));
      const uint32_t bytes = copy(placed(to.of(warp, lane)), completion ? &*completion : nullptr);
      ++warp.spinning.progress;
      if (completion)
        completion->completeCopy(bytes);
    };
    if (!receivers)
      return toBlock(std::identity());
    forEachLane(warp.read<uint16_t>(receivers, lane), [&](unsigned rank) {
      toBlock([&](uint64_t address) { return Cluster::inBlockOfRank(address, rank); });
    });
  }
};

/// Copies, or if `reduction` is set combines elements of `elementBytes`, and tells the checks. What `to` has
/// more than `from` is left to the caller.
void moveAsync(Warp &warp, unsigned lane, std::span<std::byte> to, std::span<const std::byte> from,
               const MemoryBarrier *barrier, Reduction reduction = nullptr, unsigned elementBytes = 0);

/// Tells the meter, if there is one, of 16-byte chunks as if a warp moved 32 at a time.
class ChunkCounter {
public:
  ChunkCounter(const Warp &warp, ptx::Space space, Meter::Access access)
      : warp_(warp), space_(space), access_(access) {}
  ChunkCounter(const ChunkCounter &) = delete;
  ChunkCounter &operator=(const ChunkCounter &) = delete;
  ~ChunkCounter() { flush(); }

  void add(uint64_t address, uint32_t bytes);

private:
  void flush();

  const Warp &warp_;
  ptx::Space space_;
  Meter::Access access_;
  Lanes<uint64_t> starts_;
  size_t count_ = 0;
};

} // namespace hone::emulator
