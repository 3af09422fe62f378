#include "emulator/check/cluster_view.h"

#include "emulator/check/findings.h"
#include "protocol/naming.h"
#include "support/arithmetic.h"

#include <fmt/format.h>

namespace hone::emulator {

using ptx::Space;

ClusterView::ClusterView(const Cluster &cluster, const CheckPlan &plan)
    : cluster(cluster), kernel(cluster.launch().kernel), plan(plan),
      warpsPerBlock_(cluster.blocks()[0]->warps().size()),
      bankStride_(roundUp(cluster.sharedMemoryOf(0).size(), sizeof(Row))) {}

Shadow ClusterView::shadowOf(const Warp &warp, const std::byte *bytes) const {
  const auto address = reinterpret_cast<uint64_t>(bytes);
  for (const auto &block : cluster.blocks()) {
    const std::span<std::byte> bank = block->bank(Space::Shared);
    if (const uint64_t offset = address - reinterpret_cast<uint64_t>(bank.data()); offset < bank.size())
      return {Space::Shared, bankOf(*block) + offset};
  }
  const Allocation *allocation = warp.block->findAllocation(address);
  if (!allocation || !allocation->written)
    return {Space::Global};
  return {Space::Global, address - allocation->address(), {allocation->written, allocation->size}};
}

Shadow ClusterView::shadowOf(const Warp &warp, Space space, uint64_t address, const std::byte *bytes) const {
  return space == Space::Shared || space == Space::Global
             ? shadowOf(warp, bytes)
             : Shadow{space, static_cast<uint32_t>(address) - kernel.origins[space]};
}

std::string ClusterView::describeThread(unsigned thread) const {
  const unsigned warp = thread / warpSize;
  assert(warp < warpCount());
  const ThreadBlock &block = *cluster.blocks()[warp / warpsPerBlock_];
  return block.warps()[warp % warpsPerBlock_]->describeThread(thread % warpSize);
}

std::string ClusterView::describeSite(uint32_t index) const {
  assert(index < plan.sites.size());
  return plan.sites[index].routine->describeLine(plan.sites[index].instruction);
}

void ClusterView::report(Finding kind, uint32_t first, uint32_t second, const std::string &text) const {
  const std::string name = protocol::identifyEntry(kernel.entry->name).name;
  const std::string one = describeSite(first), other = describeSite(second);
  reportFinding(
      fmt::format("{} {} {} {}", name, fmt::underlying(kind), std::min(one, other), std::max(one, other)),
      fmt::format("{}: {}", name, text));
}

} // namespace hone::emulator
