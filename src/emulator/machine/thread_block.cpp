#include "emulator/machine/thread_block.h"

#include "emulator/machine/cluster.h"
#include "emulator/machine/fault.h"
#include "support/arithmetic.h"

#include <fmt/ranges.h>

namespace hone::emulator {

void ThreadBlock::prepare(const Launch &launch, LaunchOutput &output, Cluster &cluster, unsigned rank) {
  cluster_ = &cluster;
  rank_ = rank;
  launch_ = &launch;
  output_ = &output;
  forgetAllocations();
  warpCount_ = divideRoundingUp(volumeOf(launch.block), warpSize);
  assert(warpCount_ <= warpSize && "a Mask has a bit for each warp");
  while (warps_.size() < warpCount_)
    warps_.push_back(std::make_unique<Warp>());

  if (std::exchange(shape_, launch.block) != launch.block) {
    threadCoordinates_.resize(warpCount_);
    for (unsigned thread = 0; thread < warpCount_ * warpSize; ++thread)
      for (unsigned axis = 0; const unsigned coordinate : coordinatesOf(thread, shape_))
        threadCoordinates_[thread / warpSize][axis++].words[thread % warpSize] = coordinate;
  }

  const Kernel &kernel = launch.kernel;
  const size_t sharedBytes = launch.dynamicSharedBytes == 0
                                 ? kernel.fixedSharedBytes
                                 : kernel.dynamicSharedOffset + launch.dynamicSharedBytes;
  origins_ = kernel.origins;
  shared_.resize(divideRoundingUp(sharedBytes, sizeof(Row)));
  banks_[static_cast<size_t>(ptx::Space::Shared)] =
      std::as_writable_bytes(std::span(shared_)).first(sharedBytes);
  banks_[static_cast<size_t>(ptx::Space::Const)] = kernel.constantBank;
  banks_[static_cast<size_t>(ptx::Space::Param)] = launch.parameters;
}

void ThreadBlock::start(uint64_t index) {
  assert(index < volumeOf(launch_->grid));
  index_ = index;
  coordinates_ = coordinatesOf(index, launch_->grid);
  forEachLane(std::exchange(barriersInUse_, 0), [&](unsigned barrier) { barriers_[barrier] = {}; });
  // A GPU leaves shared memory as it was, but then results would depend on which core ran the block.
  std::ranges::fill(shared_, Row{});
  unfinishedWarps_ = warpCount_;
  if (meter())
    meter_.start(output_->measurements, warpCount_);
  for (unsigned warp = 0; warp < warpCount_; ++warp)
    warps_[warp]->start(*this, warp);
}

bool ThreadBlock::run() {
  while (unfinishedWarps_ > 0) {
    bool anyRan = false, anySpins = false;
    for (const auto &warp : warps()) {
      if (warp->state() != Warp::State::Runnable)
        continue;
      anyRan = true;
      switch (warp->run()) {
      case Warp::State::Runnable:
        anySpins = true;
        break;
      case Warp::State::AtBarrier:
        arrive(*warp);
        break;
      case Warp::State::Finished:
        --unfinishedWarps_;
        forEachLane(barriersInUse_, [&](unsigned barrier) {
          if (barriers_[barrier].waitingWarps != 0)
            openIfComplete(barriers_[barrier]);
        });
      }
    }
    if (anySpins)
      return false;
    if (!anyRan)
      reportDeadlock();
  }
  if (meter())
    meter_.finish(*output_->footprint, index_);
  return true;
}

void ThreadBlock::lookUp(uint64_t address, Allocation &result) const {
  const Allocation *found = launch_->memory.find(address);
  if (found && found->kind == Allocation::Kind::Heap && launch_->heap)
    result = launch_->heap->blockAt(address, *found);
  else if (found)
    result = *found;
}

bool ThreadBlock::onlyPolls() const { return std::ranges::all_of(warps(), &Warp::onlyPolled); }

bool ThreadBlock::onlyWaits() {
  bool all = true;
  for (const auto &warp : warps())
    all &= warp->repeatsItself();
  return all;
}

void ThreadBlock::reportDeadlock() const {
  const auto firstIn = [&](Warp::State state) { return std::ranges::find(warps(), state, &Warp::state); };
  if (const auto spinning = firstIn(Warp::State::Runnable); spinning != warps().end())
    throw Fault(Fault::Kind::Deadlock, "a deadlock: no thread is left that could release the others; " +
                                           (*spinning)->describeWait());
  throw Fault(Fault::Kind::Deadlock,
              fmt::format("all threads of block ({}) wait at barriers that cannot open; {}",
                          fmt::join(coordinates_, ","), (*firstIn(Warp::State::AtBarrier))->describeWait()));
}

void ThreadBlock::arrive(Warp &warp) {
  const Warp::BarrierRequest request = warp.barrierRequest();
  Barrier &barrier = barriers_[request.barrier % barriers_.size()];
  barriersInUse_ |= laneBit(request.barrier % barriers_.size());
  assert(!(barrier.waitingWarps & laneBit(warp.index)));
  ++barrier.arrivedWarps;
  barrier.expectedWarps = divideRoundingUp(request.threadCount, warpSize);
  barrier.votes += request.votes;
  barrier.trueVotes += request.trueVotes;
  if (request.waits)
    barrier.waitingWarps |= laneBit(warp.index);
  else
    warp.leaveBarrier();
  openIfComplete(barrier);
}

void ThreadBlock::openIfComplete(Barrier &barrier) {
  if (barrier.arrivedWarps < (barrier.expectedWarps != 0 ? barrier.expectedWarps : unfinishedWarps_))
    return;
  opening_ = std::exchange(barrier, {});
  if (meter())
    meter_.countBarrier(opening_.waitingWarps);
  if (Observer *observer = cluster_->observer())
    observer->openBarrier(*this, &barrier - barriers_.data(), opening_.waitingWarps,
                          static_cast<unsigned>(std::popcount(opening_.waitingWarps)) == unfinishedWarps_);
  forEachLane(opening_.waitingWarps, [&](unsigned warp) { warps_[warp]->leaveBarrier(); });
}

} // namespace hone::emulator
