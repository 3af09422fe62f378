#include "emulator/check/check_ops.h"

#include "emulator/check/checker.h"

namespace hone::emulator::check_ops {
namespace {

Checker &checkerOf(const Warp &warp) {
  assert(dynamic_cast<Checker *>(warp.observer));
  return static_cast<Checker &>(*warp.observer);
}

const Terminator &terminatorAt(const Op &op, Warp &warp) {
  enterSite(op, warp);
  const Site &site = checkerOf(warp).view.plan.sites[op.immediate];
  return site.routine->blocks[site.block].end;
}

} // namespace

void enterSite(const Op &op, Warp &warp) { checkerOf(warp).view.site = op.immediate; }

void use(const Op &op, Warp &warp) {
  enterSite(op, warp);
  checkerOf(warp).values.use(warp, warp.lanes<Taint>(op.slots[0]), static_cast<Effect>(op.mode));
}

void checkCollective(const Op &op, Warp &warp) {
  const Terminator &end = terminatorAt(op, warp);
  const Lanes<Mask> &members = warp.lanes<Mask>(end.selector);
  checkerOf(warp).barriers.synchronizeWarp(warp, members);
  if (!op.slots[0])
    return;
  Lanes<Taint> &taints = checkerOf(warp).values.published(warp);
  if (op.mode) {
    Op onTaints = end.completion;
    onTaints.slots[0] = op.slots[0];
    onTaints.slots[1] = {};
    std::swap(taints, warp.collectives.published);
    onTaints.run(onTaints, warp);
    return std::swap(taints, warp.collectives.published);
  }
  const Mask tainted =
      lanesWhere(warp.collectives.participants, [&](unsigned lane) { return taints[lane] != 0; });
  forEachLane(warp.active, [&](unsigned lane) {
    const Mask sources = tainted & members[lane];
    warp.lanes<Taint>(op.slots[0])[lane] = sources != 0 ? taints[firstLane(sources)] | seriousTaint : 0;
  });
}

void checkBarrier(const Op &op, Warp &warp) {
  const Terminator &end = terminatorAt(op, warp);
  const unsigned barrier = warp.read<uint32_t>(end.selector, firstLane(warp.active)) % barrierCount;
  checkerOf(warp).barriers.arriveInBlock(warp, barrier, !end.threadCount, op.mode);
}

void checkAccess(const Op &op, Warp &warp) {
  checkerOf(warp).accesses.access(warp, detailOf<CheckedAccess>(op));
}

void publishTaint(const Op &op, Warp &warp) {
  writeLanes(checkerOf(warp).values.published(warp), warp.lanes<Taint>(op.slots[0]), warp.active);
}

void checkClusterWait(const Op &, Warp &warp) { checkerOf(warp).barriers.passClusterBarrier(warp); }

void noteFence(const Op &, Warp &warp) { checkerOf(warp).races.fence(warp); }

void trustStack(const Op &, Warp &warp) {
  checkerOf(warp).values.setStack(warp, LocalMemory::origin, warp.stack.end(), warp.active, 0);
}

void reserveRegisters(const Op &op, Warp &warp) {
  const auto &[site, written, read] = detailOf<Registers>(op);
  checkerOf(warp).view.site = site;
  checkerOf(warp).products.reserveRegisters(warp, written, read);
}

void touchRegisters(const Op &op, Warp &warp) {
  const auto &[site, written, read] = detailOf<Registers>(op);
  Checker &checker = checkerOf(warp);
  const uint32_t outer = std::exchange(checker.view.site, site);
  checker.products.touchRegisters(warp, written, read, op.mode);
  checker.view.site = outer;
}

void commitProducts(const Op &, Warp &warp) { checkerOf(warp).products.commit(warp); }

void awaitProducts(const Op &op, Warp &warp) { checkerOf(warp).products.await(warp, op.immediate); }

} // namespace hone::emulator::check_ops
