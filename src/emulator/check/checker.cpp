#include "emulator/check/checker.h"

#include "emulator/check/findings.h"
#include "emulator/machine/cluster.h"
#include "emulator/machine/source_lines.h"
#include "protocol/naming.h"
#include "support/arithmetic.h"

#include <fmt/format.h>

namespace hone::emulator {

Checker::Checker(Cluster &cluster, const Launch &launch)
    : cluster_(cluster), kernel_(launch.kernel), warpsPerBlock_(cluster.blocks()[0]->warps().size()),
      bankStride_(roundUp(cluster.sharedMemoryOf(0).size(), sizeof(Row))),
      ordering_(warpsPerBlock_ * cluster.blocks().size()),
      races_(ordering_, bankStride_ * cluster.blocks().size(), kernel_.sharedGranule),
      sharedTaints_(bankStride_ * cluster.blocks().size()), warps_(warpsPerBlock_ * cluster.blocks().size()) {
}

void Checker::start() {
  for (WarpState &warp : warps_) {
    for (const auto &[lane, copies] : warp.copies)
      for (const auto &[group, range] : copies.unfinished)
        races_.finish(range.offset, range.size, {});
    warp = {.local = std::move(warp.local)};
  }
  for (auto &[place, barrier] : phasedBarriers_) {
    finishCopies(barrier.awaited, {});
    finishCopies(barrier.landed, {});
  }
  if (ordering_.isOld()) {
    ordering_ = Ordering(warps_.size());
    races_ = RaceFinder(ordering_, sharedTaints_.size(), kernel_.sharedGranule);
  }
  ordering_.joinAll();
  barriers_.clear();
  clusterMeetings_ = {};
  phasedBarriers_.clear();
  flags_.clear();
  std::ranges::fill(sharedTaints_, unwritten);
  // The system zeroes its own part.
  for (size_t bank = 0; bank < sharedTaints_.size(); bank += bankStride_)
    std::fill(&sharedTaints_[bank] + kernel_.staticSharedBytes,
              &sharedTaints_[bank] + kernel_.fixedSharedBytes, 0);
}

Checker::Visit Checker::visitOf(const Warp &warp) const {
  const Site &here = kernel_.sites[site];
  return {site, warp.placeInKernel(&here.routine->blocks[here.block])};
}

std::string Checker::describeThread(unsigned thread) const {
  const unsigned warp = thread / warpSize;
  return cluster_.blocks()[warp / warpsPerBlock_]->warps()[warp % warpsPerBlock_]->describeThread(thread %
                                                                                                  warpSize);
}

std::string Checker::describeSite(uint32_t index) const {
  return describeLine(*kernel_.sites[index].routine, *kernel_.sites[index].instruction);
}

bool Checker::isNew(char kind, uint32_t first, uint32_t second) {
  return found_.emplace(kind, first, second).second;
}

void Checker::report(char kind, uint32_t first, uint32_t second, const std::string &text) const {
  const std::string name = protocol::identifyEntry(kernel_.entry->function->name).name;
  const std::string one = describeSite(first), other = describeSite(second);
  reportFinding(fmt::format("{} {} {} {}", name, kind, std::min(one, other), std::max(one, other)),
                fmt::format("{}: {}", name, text));
}

} // namespace hone::emulator
