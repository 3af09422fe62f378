#pragma once

#include "emulator/check/races.h"
#include "emulator/check/taint.h"
#include "emulator/machine/addressing.h"

#include <map>
#include <set>

namespace hone::emulator {

/// A load, store or atomic, as the checks see it.
struct CheckedAccess {
  RaceFinder::Action action;
  RaceFinder::Strength strength;
  /// Whether it passes on what its thread has done, even with no fence before it.
  bool releases = false;
  /// Whether an update's result is independent of what was there.
  bool replaces = false;
  AddressOperand address;
  unsigned elementBytes = 0, elements = 1, unusedTail = 0;
  /// For each element, any of which may be empty: the value to store, and the taints of that and of the
  /// result.
  std::vector<Slot> values, valueTaints, resultTaints;
};

/// Watches one cluster of a checked kernel, and reports what it finds. Calls are about the instruction at
/// `site`.
class Checker {
public:
  Checker(Cluster &cluster, const Launch &launch);
  /// Before each cluster of the grid.
  void start();

  uint32_t site = 0;

  // checker_memory.cpp: accesses and the values that they move.
  void access(Warp &warp, const CheckedAccess &access);
  /// Of shared or global memory. It gives the taint of what it reads.
  Taint accessPiece(const Warp &warp, unsigned lane, std::span<const std::byte> piece, bool stores);
  /// The warp is in step before and after.
  void accessMatrix(Warp &warp, std::span<std::byte *const> pieces, unsigned bytes, bool stores);
  enum class Effect : uint8_t { Decides, Addresses, Stored, Printed, FillsMatrix, Synchronizes };
  /// The lanes' values have that effect.
  void use(const Warp &warp, const Lanes<Taint> &taints, Effect effect);
  /// By printf, at a generic address.
  void useMemory(Warp &warp, unsigned lane, uint64_t address, unsigned size);
  void setLocal(const Warp &warp, uint32_t start, uint32_t end, Mask lanes, Taint taint);
  void forgetLocal(const Warp &warp, uint32_t start, uint32_t end, Mask lanes) {
    setLocal(warp, start, end, lanes, unwritten);
  }
  void copyLocal(const Warp &warp, uint32_t to, uint32_t from, Mask lanes);
  void fence(const Warp &warp) { stateOf(warp).fenced |= warp.active; }

  // checker_copies.cpp: asynchronous copies and mbarriers.
  /// Without a barrier, a copy ends with its group. One with a barrier must then arrive there.
  void copyAsync(Warp &warp, unsigned lane, std::span<std::byte> to, std::span<const std::byte> from,
                 const std::byte *barrier, bool reduces = false);
  void commitCopies(const Warp &warp);
  /// Leaves the newest `groups` unfinished.
  void awaitCopies(const Warp &warp, uint64_t groups);
  void commitBulkCopies(const Warp &warp);
  void awaitBulkCopies(const Warp &warp, uint64_t groups);
  void tieCopiesTo(const Warp &warp, unsigned lane, const std::byte *barrier);
  void initializeBarrier(const Warp &warp, unsigned lane, const std::byte *barrier);
  void arriveAt(const Warp &warp, unsigned lane, const std::byte *barrier);
  void completePhase(const std::byte *barrier);
  void passBarrier(const Warp &warp, unsigned lane, const std::byte *barrier);

  // checker_products.cpp: what a wgmma uses until its end. Registers are named by the slots of their taints.
  void readFactor(Warp &warp, std::span<std::byte *const> pieces, unsigned bytes);
  void lendRegisters(const Warp &warp, std::span<const Slot> sums, std::span<const Slot> factor);
  void commitProducts(const Warp &warp) { ++stateOf(warp).products.group; }
  void awaitProducts(const Warp &warp, uint64_t groups);
  /// By any other instruction.
  void touchRegisters(const Warp &warp, std::span<const Slot> written, std::span<const Slot> read,
                      bool copies);

  // checker_barriers.cpp: the barriers of warps, blocks and the cluster.
  void meetInWarp(const Warp &warp, const Lanes<Mask> &members);
  /// The taints that lanes bring to a collective.
  Lanes<Taint> &published(const Warp &warp) { return stateOf(warp).published; }
  /// `mustMatch` if all threads of the block must use this same instruction.
  void arriveAtBarrier(const Warp &warp, unsigned barrier, bool ofWholeBlock, bool mustMatch);
  void openBarrier(const ThreadBlock &block, unsigned barrier, Mask waitingWarps, bool allWait);
  void arriveInCluster(const Warp &warp);
  void passClusterBarrier(const Warp &warp);

private:
  /// A part of the cluster's shared memory, in which the blocks' banks follow each other.
  struct Range {
    size_t offset, size;
  };

  /// Where some bytes are, and so what is known of them.
  struct Place {
    ptx::Space space;
    /// In the cluster's shared memory, the thread's stack or the allocation.
    size_t offset = 0;
    /// Of a global allocation. Empty if that is not tracked.
    std::span<bool> written{};
  };

  /// A block's shared memory or an allocation, which begins at the address `start`.
  struct Region {
    Place place;
    uint64_t start;
    const std::byte *bytes;
  };

  /// Shared memory that asynchronous operations read until their group has been waited for.
  struct HeldSources {
    struct Read {
      uint64_t group;
      RaceFinder::Access access;
      Range range;
    };
    std::deque<Read> reads;
    uint64_t group = 0;
  };

  struct LentRegister {
    uint64_t group;
    uint32_t site;
    enum class Role : uint8_t { Sum, CopyOfSum, Factor } role;
  };

  struct ThreadCopies {
    /// Each with the number of its group.
    std::deque<std::pair<uint64_t, Range>> unfinished;
    uint64_t group = 0;
    bool anyTied = false;
    HeldSources bulk;
  };

  /// An instruction, and the block of the kernel from which it was reached.
  struct Visit {
    uint32_t site = 0;
    const BasicBlock *inKernel = nullptr;
  };

  struct WarpState {
    std::vector<Lanes<Taint>> local;
    Lanes<Taint> published{};
    Mask fenced = 0;
    /// The lanes that have been seen to exit.
    Mask gone = 0;
    std::array<Visit, warpSize> lastStores{};
    std::map<unsigned, ThreadCopies> copies;
    HeldSources products;
    std::unordered_map<const void *, LentRegister> lent;
  };

  struct BarrierState {
    Ordering::Meeting meeting;
    /// The first to arrive at a barrier of the whole block.
    std::optional<Visit> first;
    unsigned firstThread = 0;
    bool mustMatch = false;
  };

  struct PhasedBarrier {
    Ordering::Meeting current, completed;
    /// Copies that the current phase waits for, and those of earlier phases that no thread has waited for.
    std::vector<Range> awaited, landed;
    unsigned agent = 0;
  };

  // checker.cpp
  unsigned numberOf(const Warp &warp) const { return warp.block->rank() * warpsPerBlock_ + warp.index; }
  unsigned threadOf(const Warp &warp, unsigned lane) const { return numberOf(warp) * warpSize + lane; }
  WarpState &stateOf(const Warp &warp) { return warps_[numberOf(warp)]; }
  Visit visitOf(const Warp &warp) const;
  std::string describeThread(unsigned thread) const;
  std::string describeSite(uint32_t index) const;
  uint32_t sharedAddressOf(Range range) const {
    return kernel_.origins[ptx::Space::Shared] + range.offset % bankStride_;
  }
  /// False if this kind of finding has been made for these sites before.
  bool isNew(char kind, uint32_t first, uint32_t second);
  void report(char kind, uint32_t first, uint32_t second, const std::string &text) const;

  // checker_memory.cpp
  Place placeOf(const Warp &warp, const std::byte *bytes) const;
  Place placeOf(const Warp &warp, ptx::Space space, uint64_t address, const std::byte *bytes) const;
  Taint taintAt(const Warp &warp, unsigned lane, const Place &place, size_t offset);
  Taint load(const Warp &warp, unsigned lane, const Place &place, unsigned size, bool mayBePadding);
  bool looksLikePadding(const Warp &warp, const Place &place, unsigned size);
  void store(const Warp &warp, unsigned lane, const Place &place, unsigned size, Taint taint);
  /// Empty unless all active lanes are aligned and within one.
  std::optional<Region> regionOf(Warp &warp, const CheckedAccess &access,
                                 const Lanes<uint64_t> &addresses) const;
  /// Does all for a plain read of values that are known; false if it is anything else.
  bool readKnown(Warp &warp, const CheckedAccess &access, const Region &region,
                 const Lanes<uint64_t> &addresses);
  void moveTaints(Warp &warp, unsigned lane, const CheckedAccess &access, Place place, bool mayBePadding);
  void synchronize(const Warp &warp, unsigned lane, const CheckedAccess &access, const std::byte *flag);
  void recordShared(const RaceFinder::Access &access, Range range, const std::byte *data = nullptr);
  void reportUse(Taint taint, Effect effect);

  // checker_copies.cpp
  void finishCopies(std::vector<Range> &ranges, Ordering::Stamp stamp);
  void holdSource(HeldSources &held, const Warp &warp, unsigned lane, Range range);
  /// Leaves the newest `groups` held.
  void releaseSources(HeldSources &held, uint64_t groups);

  // checker_barriers.cpp
  void checkThoseGone(const ThreadBlock &block, const BarrierState &barrier);
  bool leadsTo(const BasicBlock *from, const BasicBlock *to);

  Cluster &cluster_;
  const Kernel &kernel_;
  unsigned warpsPerBlock_;
  /// Between the banks of two blocks.
  size_t bankStride_;
  Ordering ordering_;
  RaceFinder races_;
  std::vector<Taint> sharedTaints_;
  std::vector<WarpState> warps_;
  /// By a block's rank and the barrier's number.
  std::map<std::pair<unsigned, unsigned>, BarrierState> barriers_;
  std::array<Ordering::Meeting, 2> clusterMeetings_;
  std::unordered_map<const std::byte *, PhasedBarrier> phasedBarriers_;
  std::unordered_map<const std::byte *, Ordering::Meeting> flags_;
  /// For the stores in which lanes of a warp have overwritten each other, the finding that is due if the
  /// value that won has an effect.
  std::unordered_map<uint32_t, std::string> contests_;
  /// What each site has last read uninitialised.
  std::unordered_map<uint32_t, ptx::Space> origins_;
  std::map<std::pair<const BasicBlock *, const BasicBlock *>, bool> reachability_;
  std::set<std::tuple<char, uint32_t, uint32_t>> found_;
};

} // namespace hone::emulator
