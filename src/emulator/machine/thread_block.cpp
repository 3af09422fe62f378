#include "emulator/machine/thread_block.h"

#include "emulator/machine/fault.h"
#include "support/arithmetic.h"

#include <fmt/ranges.h>

namespace hone::emulator {

void ThreadBlock::prepare(const Launch &launch, LaunchOutput &output, Cluster &cluster, unsigned rank) {
  cluster_ = &cluster;
  rank_ = rank;
  launch_ = &launch;
  output_ = &output;
  recentAllocations_.fill({});
  warpCount_ = divideRoundingUp(volumeOf(launch.block), warpSize);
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
                                 ? kernel.staticSharedBytes
                                 : kernel.dynamicSharedOffset + launch.dynamicSharedBytes;
  shared_.resize(divideRoundingUp(sharedBytes, sizeof(Row)));
  banks_[static_cast<size_t>(ptx::Space::Shared)] =
      std::as_writable_bytes(std::span(shared_)).first(sharedBytes);
  banks_[static_cast<size_t>(ptx::Space::Const)] = kernel.constantBank;
  banks_[static_cast<size_t>(ptx::Space::Param)] = launch.parameters;
}

void ThreadBlock::start(uint64_t index) {
  index_ = index;
  coordinates_ = coordinatesOf(index, launch_->grid);
  barriers_.fill({});
  // A GPU leaves shared memory as it was, but then results would depend on which core ran the block.
  std::ranges::fill(shared_, Row{});
  unfinishedWarps_ = warpCount_;
  if (meter())
    meter_.start(output_->measurements);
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
        for (Barrier &barrier : barriers_)
          if (barrier.waitingWarps != 0)
            openIfComplete(barrier);
      }
    }
    if (anySpins)
      return false;
    if (!anyRan)
      throw Fault(Fault::Kind::Deadlock,
                  fmt::format("all threads of block ({}) wait at barriers that cannot open",
                              fmt::join(coordinates_, ",")));
  }
  if (meter())
    meter_.finish();
  return true;
}

void ThreadBlock::arrive(Warp &warp) {
  const Warp::BarrierRequest request = warp.barrierRequest();
  Barrier &barrier = barriers_[request.barrier % barriers_.size()];
  ++barrier.arrivedWarps;
  barrier.expectedWarps = divideRoundingUp(request.threadCount, warpSize);
  barrier.voters += request.voters;
  barrier.ayes += request.ayes;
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
  forEachLane(opening_.waitingWarps, [&](unsigned warp) { warps_[warp]->leaveBarrier(); });
}

} // namespace hone::emulator
