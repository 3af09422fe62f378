#pragma once

#include "emulator/check/barrier_check.h"

namespace hone::emulator {

/// Shows each access to memory to the checks that it concerns.
class AccessCheck {
public:
  AccessCheck(ClusterView &view, ValueCheck &values, RaceCheck &races, BarrierCheck &barriers)
      : view_(view), values_(values), races_(races), barriers_(barriers) {}

  void access(Warp &warp, const CheckedAccess &access);
  /// These are Observer's. The first gives the taint of what it reads.
  Taint accessPiece(const Warp &warp, unsigned lane, std::span<const std::byte> piece, bool stores);
  void accessMatrix(const Warp &warp, std::span<std::byte *const> pieces, unsigned bytes, bool stores);

private:
  /// A block's shared memory or an allocation, which begins at the address `start`.
  struct Buffer {
    Shadow shadow;
    uint64_t start;
    const std::byte *bytes;
  };

  /// Empty unless all active lanes are aligned and within one.
  std::optional<Buffer> bufferOf(const Warp &warp, const CheckedAccess &access,
                                 const Lanes<uint64_t> &addresses) const;
  /// Does all for a plain read of values that are known; false if it is anything else.
  bool readKnown(const Warp &warp, const CheckedAccess &access, const Buffer &buffer,
                 const Lanes<uint64_t> &addresses);
  void recordShared(const Warp &warp, unsigned lane, const CheckedAccess &access, size_t offset);

  ClusterView &view_;
  ValueCheck &values_;
  RaceCheck &races_;
  BarrierCheck &barriers_;
};

} // namespace hone::emulator
