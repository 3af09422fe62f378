#pragma once

#include "emulator/machine/lanes.h"

#include <memory>
#include <span>

namespace hone::emulator {

class Cluster;
class ThreadBlock;
class Warp;

/// Is told what the threads of one cluster do, as the checks are. Plain loads, stores and arithmetic are too
/// frequent for that: a front end adds ops of the observer's own to a kernel that is to be watched.
class Observer {
public:
  /// The kinds of asynchronous copy, each of which has its own groups.
  enum class Copies : uint8_t { Small, Bulk };

  virtual ~Observer() = default;

  /// Before each cluster of the grid.
  virtual void start() = 0;
  virtual void noteFault() = 0;

  // Memory.
  /// The lanes' stacks have grown to take in those addresses.
  virtual void allocateStack(const Warp &warp, uint32_t start, uint32_t end, Mask lanes) = 0;
  /// A call or return has copied one word of an argument or result.
  virtual void passStackWord(const Warp &warp, uint32_t to, uint32_t from, Mask lanes) = 0;
  /// A system call such as printf reads at a generic address.
  virtual void readForSystem(Warp &warp, unsigned lane, uint64_t address, unsigned size) = 0;
  /// `piece` is in shared or global memory.
  virtual void accessPiece(const Warp &warp, unsigned lane, std::span<const std::byte> piece,
                           bool stores) = 0;
  /// The warp is in step before and after.
  virtual void accessMatrix(const Warp &warp, std::span<std::byte *const> pieces, unsigned bytes,
                            bool stores) = 0;
  /// A wgmma reads a factor from shared memory, until its group has been waited for.
  virtual void readFactor(const Warp &warp, std::span<std::byte *const> pieces, unsigned bytes) = 0;

  // The barriers of blocks and of the cluster.
  virtual void openBarrier(const ThreadBlock &block, unsigned barrier, Mask waitingWarps, bool allWait) = 0;
  virtual void arriveInCluster(const Warp &warp) = 0;

  // Asynchronous copies.
  /// Without an mbarrier, a copy ends with its group. One with an mbarrier must then arrive there.
  virtual void copyAsync(const Warp &warp, unsigned lane, std::span<std::byte> to,
                         std::span<const std::byte> from, const std::byte *barrier, bool reduces) = 0;
  virtual void commitCopies(const Warp &warp, Copies kind) = 0;
  /// Leaves the newest `groups` unfinished.
  virtual void awaitCopies(const Warp &warp, Copies kind, uint64_t groups) = 0;
  virtual void tieCopiesTo(const Warp &warp, unsigned lane, const std::byte *barrier) = 0;

  // An mbarrier, which is named by its bytes.
  virtual void initializeBarrier(const Warp &warp, unsigned lane, const std::byte *barrier) = 0;
  virtual void arriveAt(const Warp &warp, unsigned lane, const std::byte *barrier) = 0;
  virtual void completePhase(const std::byte *barrier) = 0;
  virtual void passBarrier(const Warp &warp, unsigned lane, const std::byte *barrier) = 0;
};

/// Makes the observers of one kernel. Any worker may call it.
class ObserverFactory {
public:
  virtual ~ObserverFactory() = default;

  /// The cluster has been bound to its launch.
  virtual std::unique_ptr<Observer> watch(const Cluster &cluster) const = 0;
};

} // namespace hone::emulator
