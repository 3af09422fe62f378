#pragma once

#include "emulator/check/access_check.h"
#include "emulator/check/copy_check.h"
#include "emulator/check/findings.h"
#include "emulator/check/product_check.h"

namespace hone::emulator {

/// The checks of one cluster. It passes what the machine tells it to the one whose job that is.
class Checker final : public Observer {
public:
  Checker(const Cluster &cluster, const CheckPlan &plan) : view(cluster, plan) {}

  void start() override;
  void noteFault() override { countFault(); }

  void allocateStack(const Warp &warp, uint32_t start, uint32_t end, Mask lanes) override {
    values.setStack(warp, start, end, lanes, unwritten);
  }
  void passStackWord(const Warp &warp, uint32_t to, uint32_t from, Mask lanes) override {
    values.passStackWord(warp, to, from, lanes);
  }
  void readForSystem(Warp &warp, unsigned lane, uint64_t address, unsigned size) override {
    values.print(warp, lane, address, size);
  }
  void accessPiece(const Warp &warp, unsigned lane, std::span<const std::byte> piece, bool stores) override {
    accesses.accessPiece(warp, lane, piece, stores);
  }
  void accessMatrix(const Warp &warp, std::span<std::byte *const> pieces, unsigned bytes,
                    bool stores) override {
    accesses.accessMatrix(warp, pieces, bytes, stores);
  }
  void readFactor(const Warp &warp, std::span<std::byte *const> pieces, unsigned bytes) override {
    accesses.accessMatrix(warp, pieces, bytes, false);
    products.holdFactor(warp, pieces, bytes);
  }

  void openBarrier(const ThreadBlock &block, unsigned barrier, Mask waitingWarps, bool allWait) override {
    barriers.open(block, barrier, waitingWarps, allWait);
  }
  void arriveInCluster(const Warp &warp) override { barriers.arriveInCluster(warp); }

  void copyAsync(const Warp &warp, unsigned lane, std::span<std::byte> to, std::span<const std::byte> from,
                 const std::byte *barrier, bool reduces) override {
    copies.copy(warp, lane, to, from, barrier, reduces);
  }
  void commitCopies(const Warp &warp, Copies kind) override { copies.commit(warp, kind); }
  void awaitCopies(const Warp &warp, Copies kind, uint64_t groups) override {
    copies.await(warp, kind, groups);
  }
  void tieCopiesTo(const Warp &warp, unsigned lane, const std::byte *barrier) override {
    copies.tieTo(warp, lane, barrier);
  }

  void initializeBarrier(const Warp &warp, unsigned lane, const std::byte *barrier) override {
    copies.initializeBarrier(warp, lane, barrier);
  }
  void arriveAt(const Warp &warp, unsigned lane, const std::byte *barrier) override {
    copies.arriveAt(warp, lane, barrier);
  }
  void completePhase(const std::byte *barrier) override { copies.completePhase(barrier); }
  void passBarrier(const Warp &warp, unsigned lane, const std::byte *barrier) override {
    copies.passBarrier(warp, lane, barrier);
  }

  ClusterView view;
  ValueCheck values{view};
  RaceCheck races{view, values};
  BarrierCheck barriers{view, races};
  AccessCheck accesses{view, values, races, barriers};
  CopyCheck copies{view, values, races};
  ProductCheck products{view, races};
};

} // namespace hone::emulator
