#include "emulator/machine/cluster.h"

namespace hone::emulator {

void Cluster::prepare(const Launch &launch, LaunchOutput &output) {
  launch_ = &launch;
  size_ = volumeOf(launch.cluster);
  while (blocks_.size() < size_)
    blocks_.push_back(std::make_unique<ThreadBlock>());
  for (unsigned rank = 0; rank < size_; ++rank)
    blocks_[rank]->prepare(launch, output, *this, rank);
}

void Cluster::start(uint64_t index) {
  unfinished_ = laneBit(size_) - 1;
  if (size_ == 1)
    return blocks_[0]->start(index);
  const ptx::Extent &grid = launch_->grid, &shape = launch_->cluster;
  const ptx::Extent place = coordinatesOf(index, launch_->gridInClusters());
  for (unsigned rank = 0; rank < size_; ++rank) {
    const ptx::Extent within = coordinatesOf(rank, shape);
    uint64_t block = 0;
    for (size_t axis = grid.size(); axis-- > 0;)
      block = block * grid[axis] + uint64_t{place[axis]} * shape[axis] + within[axis];
    blocks_[rank]->start(block);
  }
}

bool Cluster::run() {
  do
    unfinished_ = lanesWhere(unfinished_, [&](unsigned rank) { return !blocks_[rank]->run(); });
  while (std::exchange(anyArrived_, false) && unfinished_ != 0);
  return unfinished_ == 0;
}

std::span<std::byte> Cluster::sharedMemoryOf(unsigned rank) const {
  return rank < size_ ? blocks_[rank]->bank(ptx::Space::Shared) : std::span<std::byte>();
}

void Cluster::arrive(Warp &warp) {
  forEachLane(warp.active, [&](unsigned lane) { ++warp.clusterArrivals[lane]; });
  anyArrived_ = true;
}

bool Cluster::allHaveArrived(uint32_t times) const {
  for (const auto &block : blocks())
    for (const auto &warp : block->warps())
      if (lanesWhere(warp->live, [&](unsigned lane) { return warp->clusterArrivals[lane] < times; }) != 0)
        return false;
  return true;
}

} // namespace hone::emulator
