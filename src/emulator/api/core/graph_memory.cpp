#include "emulator/api/core/graph_memory.h"

#include "emulator/api/core/graph.h"
#include "emulator/api/core/shared_file.h"

#include <sys/mman.h>

namespace hone::emulator {
namespace {

/// Unused bytes after each allocation, so that a small overrun never lands in the next.
constexpr size_t redZone = 256;

std::unordered_map<const void *, GraphAllocation *> &allocationsByStart() {
  static auto &allocations = *new std::unordered_map<const void *, GraphAllocation *>;
  return allocations;
}

} // namespace

std::shared_ptr<GraphAllocation> GraphAllocation::create(const cudaMemAllocNodeParams &parameters) {
  const Pool pool(parameters.poolProps);
  require(parameters.bytesize != 0 && !pool.isShareable());
  require(parameters.bytesize <= emulatedDevice().memoryBytes, cudaErrorMemoryAllocation);
  const std::span descriptors(parameters.accessDescs, parameters.accessDescCount);

  const auto allocation = std::make_shared<GraphAllocation>();
  allocation->access_ = withAccess(pool.access, pool.device(), descriptors);
  allocation->descriptors_.assign(descriptors.begin(), descriptors.end());
  allocation->pages_ = mapPages(parameters.bytesize + redZone);
  allocation->parameters_ = parameters;
  allocation->parameters_.accessDescs = descriptors.empty() ? nullptr : allocation->descriptors_.data();
  allocation->parameters_.dptr = allocation->pages_.get();
  allocationsByStart()[allocation->pages_.get()] = allocation.get();
  addressSpace().add({.start = allocation->pages_.get(),
                      .size = parameters.bytesize,
                      .kind = Region::Kind::Graph,
                      .device = pool.device()});
  return allocation;
}

GraphAllocation::~GraphAllocation() {
  if (!pages_)
    return;
  setBacked(false);
  addressSpace().release(region());
  allocationsByStart().erase(pages_.get());
}

std::shared_ptr<GraphAllocation> GraphAllocation::at(const void *pointer) {
  const auto found = allocationsByStart().find(pointer);
  return found == allocationsByStart().end() ? nullptr : found->second->shared_from_this();
}

MemoryUse &GraphAllocation::useOn(int device) {
  static constinit std::array<MemoryUse, maxDevices> uses;
  requireDevice(device);
  return uses[device];
}

void GraphAllocation::setBacked(bool backed) {
  Region &memory = region();
  if (backed == memory.access.any())
    return;
  if (backed) {
    addressSpace().charge(memory.device, memory.size);
    useOn(memory.device).add(memory.size);
  } else {
    addressSpace().refund(memory.device, memory.size);
    useOn(memory.device).used -= memory.size;
    madvise(memory.start, memory.size, MADV_DONTNEED);
  }
  memory.access = backed ? access_ : DeviceSet();
  addressSpace().updateAccess(memory);
}

Task GraphAllocation::allocationTask() {
  region().backing = shared_from_this();
  return atOnce([self = shared_from_this()] { self->setBacked(true); });
}

Task GraphAllocation::releaseTask() {
  Task task = atOnce([self = shared_from_this()] { self->setBacked(false); });
  region().backing = nullptr;
  return task;
}

void GraphAllocation::noteFreeNodeIn(const Graph &graph) {
  const auto holds = [&]<class Kind>(std::type_identity<Kind>) {
    return graph.findNode([&](const Node &node) {
      const Kind *work = std::get_if<Kind>(&node.work);
      return work && work->allocation.get() == this;
    }) != nullptr;
  };
  const bool isOwnGraph = holds(std::type_identity<AllocationWork>());
  require(!isFreedByOwnGraph_ && !(isOwnGraph && isFreedByAnotherGraph_) &&
          !holds(std::type_identity<FreeWork>()));
  (isOwnGraph ? isFreedByOwnGraph_ : isFreedByAnotherGraph_) = true;
}

} // namespace hone::emulator
