#include "emulator/machine/cluster.h"

#include "emulator/machine/fault.h"

namespace hone::emulator {

void Cluster::prepare(const Launch &launch, LaunchOutput &output) {
  launch_ = &launch;
  size_ = volumeOf(launch.cluster);
  assert(size_ > 0 && size_ < warpSize && "a Mask has a bit for each block");
  while (blocks_.size() < size_)
    blocks_.push_back(std::make_unique<ThreadBlock>());
  for (unsigned rank = 0; rank < size_; ++rank)
    blocks_[rank]->prepare(launch, output, *this, rank);
  observer_ = launch.kernel.observers ? launch.kernel.observers->watch(*this) : nullptr;
}

void Cluster::start(uint64_t index) {
  unfinished_ = laneBit(size_) - 1;
  if (observer_)
    observer_->start();
  if (size_ == 1)
    return blocks_[0]->start(index);
  const ptx::Extent &grid = launch_->grid, &shape = launch_->cluster;
  const ptx::Extent position = coordinatesOf(index, launch_->gridInClusters());
  for (unsigned rank = 0; rank < size_; ++rank) {
    const ptx::Extent within = coordinatesOf(rank, shape);
    uint64_t block = 0;
    for (size_t axis = grid.size(); axis-- > 0;)
      block = block * grid[axis] + uint64_t{position[axis]} * shape[axis] + within[axis];
    blocks_[rank]->start(block);
  }
}

bool Cluster::run() {
  try {
    return runBlocks();
  } catch (const Fault &) {
    if (observer_)
      observer_->noteFault();
    throw;
  }
}

bool Cluster::runBlocks() {
  // Bounded, as threads may go through barriers while they wait for another cluster.
  unsigned rounds = 1024;
  do
    unfinished_ = lanesWhere(unfinished_, [&](unsigned rank) { return !blocks_[rank]->run(); });
  while (std::exchange(anyReleased_, false) && unfinished_ != 0 && --rounds > 0);
  return unfinished_ == 0;
}

bool Cluster::onlyPolls() const { return std::ranges::all_of(blocks(), &ThreadBlock::onlyPolls); }

bool Cluster::onlyWaits() {
  return lanesWhere(unfinished_, [&](unsigned rank) { return !blocks_[rank]->onlyWaits(); }) == 0;
}

void Cluster::reportDeadlock() const {
  assert(unfinished_ != 0);
  if (observer_)
    observer_->noteFault();
  blocks_[firstLane(unfinished_)]->reportDeadlock();
}

void Cluster::forgetAllocations() {
  for (const auto &block : blocks())
    block->forgetAllocations();
}

std::span<std::byte> Cluster::sharedMemoryOf(unsigned rank) const {
  return rank < size_ ? blocks_[rank]->bank(ptx::Space::Shared) : std::span<std::byte>();
}

void Cluster::arrive(Warp &warp) {
  forEachLane(warp.active, [&](unsigned lane) { ++warp.clusterArrivals[lane]; });
  if (warp.observer)
    warp.observer->arriveInCluster(warp);
  noteRelease();
}

bool Cluster::allHaveArrived(uint32_t times) const {
  for (const auto &block : blocks())
    for (const auto &warp : block->warps())
      if (lanesWhere(warp->live, [&](unsigned lane) { return warp->clusterArrivals[lane] < times; }) != 0)
        return false;
  return true;
}

} // namespace hone::emulator
