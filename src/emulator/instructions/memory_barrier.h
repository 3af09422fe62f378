#pragma once

#include "emulator/decode/decoder.h"

namespace hone::emulator {

/// An mbarrier object, as one lane sees it. Its whole state is in its 8 bytes of shared memory, which only
/// the cluster's worker touches.
class MemoryBarrier {
public:
  /// Throws a Fault unless the address is in the shared memory of the cluster.
  MemoryBarrier(Warp &warp, unsigned lane, ptx::Space space, uint64_t address);
  MemoryBarrier(Warp &warp, unsigned lane, const AddressOperand &address)
      : MemoryBarrier(warp, lane, address.space, address.of(warp, lane)) {}

  void initialize(uint32_t count);
  /// Changes the number of bytes that the phase waits for.
  void expectBytes(int32_t bytes);
  /// For the end of an asynchronous copy.
  void completeCopy(uint32_t bytes);
  /// Lowers the arrivals of all later phases.
  void drop(uint32_t count) { state_.expected -= count; }
  /// Returns the state before it.
  uint64_t arrive(uint32_t count);
  bool hasPassed(bool parity);

  static bool parityOf(uint64_t state) { return std::bit_cast<State>(state).parity; }
  static uint32_t pendingOf(uint64_t state) { return std::bit_cast<State>(state).pending; }

  /// What the checks know it by.
  const std::byte *place() const { return reinterpret_cast<const std::byte *>(&state_); }

private:
  struct [[gnu::may_alias]] State {
    uint64_t expected : 21;
    uint64_t pending : 21;
    /// Modulo its range: copies may end before they are expected.
    uint64_t bytes : 21;
    uint64_t parity : 1;
  };

  void completeIfDone();

  Warp &warp_;
  unsigned lane_;
  State &state_;
};

} // namespace hone::emulator
