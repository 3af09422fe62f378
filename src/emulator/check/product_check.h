#pragma once

#include "emulator/check/async_reads.h"

namespace hone::emulator {

/// The check of wgmma, which owns its accumulators, the registers of A and its factors in shared memory until
/// its warp has waited for its group. Registers are named by the slots of their taints.
class ProductCheck {
public:
  ProductCheck(ClusterView &view, RaceCheck &races) : view_(view), races_(races) {}
  void start() { warps_.clear(); }

  void holdFactor(const Warp &warp, std::span<std::byte *const> pieces, unsigned bytes);
  void reserveRegisters(const Warp &warp, std::span<const Slot> sums, std::span<const Slot> factor);
  void commit(const Warp &warp) { productsOf(warp).reads.commit(); }
  /// Leaves the newest `groups` unfinished.
  void await(const Warp &warp, uint64_t groups);
  /// For any other instruction. Compilers copy reserved registers at the ends of loops, and ptxas removes
  /// those copies, so one that `copies` only passes the reservation on.
  void touchRegisters(const Warp &warp, std::span<const Slot> written, std::span<const Slot> read,
                      bool copies);

private:
  struct Reservation {
    uint64_t group;
    uint32_t site;
    enum class Role : uint8_t { Sum, CopyOfSum, Factor } role;
  };

  struct WarpProducts {
    AsyncReads reads;
    std::unordered_map<const void *, Reservation> reservations;
  };

  /// Few kernels have a wgmma, so the others never make these.
  WarpProducts &productsOf(const Warp &warp) {
    if (warps_.empty())
      warps_.resize(view_.warpCount());
    return warps_[view_.numberOf(warp)];
  }

  ClusterView &view_;
  RaceCheck &races_;
  std::vector<WarpProducts> warps_;
};

} // namespace hone::emulator
