#include "emulator/decode/special_registers.h"

#include "emulator/machine/thread_block.h"
#include "support/error.h"

#include <chrono>

namespace hone::emulator {
namespace {

// An op's `mode` is the axis.

void readThreadIndex(const Op &op, Warp &warp) {
  warp.write(op.slots[0], warp.block->threadCoordinates(warp.index, op.mode));
}

template <auto Value> void readUniform(const Op &op, Warp &warp) {
  warp.write(op.slots[0], broadcast(Value(warp, op.mode)));
}

template <auto Value> void readOfLane(const Op &op, Warp &warp) {
  Lanes<uint32_t> values;
  for (unsigned lane = 0; lane < warpSize; ++lane)
    values[lane] = Value(lane);
  warp.write(op.slots[0], values);
}

/// The host's time, so that code which waits for the clock ends.
uint64_t nanoseconds(const Warp &, unsigned) {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

uint64_t cycles(const Warp &warp, unsigned) {
  return nanoseconds(warp, 0) * (warp.launch->device.clockKilohertz / 1e6);
}

uint32_t sharedBytes(const Warp &warp, unsigned) {
  const Kernel &kernel = warp.launch->kernel;
  return warp.block->bank(ptx::Space::Shared).size() - (kernel.fixedSharedBytes - kernel.staticSharedBytes);
}

struct SpecialRegister {
  std::string_view name;
  Handler (*handler)();
  unsigned bytes = 4;
};

template <auto Value> constexpr SpecialRegister uniform(std::string_view name) {
  return {name, vectorized<readUniform<Value>>,
          sizeof(std::invoke_result_t<decltype(Value), Warp &, unsigned>)};
}

template <auto Value> constexpr SpecialRegister ofLane(std::string_view name) {
  return {name, vectorized<readOfLane<Value>>};
}

constexpr SpecialRegister specialRegisters[] = {
    {"%tid", vectorized<readThreadIndex>},
    uniform<[](Warp &warp, unsigned axis) { return warp.launch->block[axis]; }>("%ntid"),
    uniform<[](Warp &warp, unsigned axis) { return warp.block->coordinates()[axis]; }>("%ctaid"),
    uniform<[](Warp &warp, unsigned axis) { return warp.launch->grid[axis]; }>("%nctaid"),
    uniform<[](Warp &warp, unsigned) { return warp.index; }>("%warpid"),
    uniform<[](Warp &warp, unsigned) {
      return warp.launch->device.architecture.capacity.threads / warpSize;
    }>("%nwarpid"),
    uniform<[](Warp &warp, unsigned) -> uint32_t {
      return warp.block->index() % warp.launch->device.multiprocessors;
    }>("%smid"),
    uniform<[](Warp &warp, unsigned) { return warp.launch->device.multiprocessors; }>("%nsmid"),
    uniform<[](Warp &warp, unsigned) { return warp.launch->dynamicSharedBytes; }>("%dynamic_smem_size"),
    uniform<sharedBytes>("%total_smem_size"),
    uniform<[](Warp &warp, unsigned axis) { return warp.launch->cluster[axis]; }>("%cluster_nctaid"),
    uniform<[](Warp &warp, unsigned axis) { return warp.launch->gridInClusters()[axis]; }>("%nclusterid"),
    uniform<[](Warp &warp, unsigned axis) {
      return warp.block->coordinates()[axis] / warp.launch->cluster[axis];
    }>("%clusterid"),
    uniform<[](Warp &warp, unsigned axis) {
      return warp.block->coordinates()[axis] % warp.launch->cluster[axis];
    }>("%cluster_ctaid"),
    uniform<[](Warp &warp, unsigned) { return warp.block->rank(); }>("%cluster_ctarank"),
    uniform<[](Warp &warp, unsigned) -> uint32_t { return volumeOf(warp.launch->cluster); }>(
        "%cluster_nctarank"),
    uniform<[](Warp &warp, unsigned) -> uint32_t { return warp.launch->explicitCluster; }>(
        "%is_explicit_cluster"),
    // Cooperative groups find their grid's workspace here.
    uniform<[](Warp &warp, unsigned) -> uint32_t { return warp.launch->gridWorkspace >> 32; }>("%envreg1"),
    uniform<[](Warp &warp, unsigned) -> uint32_t { return warp.launch->gridWorkspace; }>("%envreg2"),
    uniform<[](Warp &warp, unsigned) -> uint32_t { return cycles(warp, 0); }>("%clock"),
    uniform<cycles>("%clock64"),
    uniform<[](Warp &warp, unsigned) -> uint32_t { return cycles(warp, 0) >> 32; }>("%clock_hi"),
    uniform<[](Warp &warp, unsigned) -> uint32_t { return nanoseconds(warp, 0); }>("%globaltimer_lo"),
    uniform<[](Warp &warp, unsigned) -> uint32_t { return nanoseconds(warp, 0) >> 32; }>("%globaltimer_hi"),
    uniform<[](Warp &warp, unsigned) { return warp.launch->id; }>("%gridid"),
    uniform<[](Warp &, unsigned) { return uint64_t{0}; }>("%current_graph_exec"),
    uniform<[](Warp &warp, unsigned) -> uint32_t {
      return sharedBytes(warp, 0) + warp.launch->device.architecture.capacity.sharedReservedPerBlock;
    }>("%aggr_smem_size"),
    uniform<nanoseconds>("%globaltimer"),
    ofLane<[](unsigned lane) { return lane; }>("%laneid"),
    ofLane<[](unsigned lane) { return laneBit(lane); }>("%lanemask_eq"),
    ofLane<[](unsigned lane) { return ~(allLanes << lane); }>("%lanemask_lt"),
    ofLane<[](unsigned lane) { return ~(allLanes << lane << 1); }>("%lanemask_le"),
    ofLane<[](unsigned lane) { return allLanes << lane << 1; }>("%lanemask_gt"),
    ofLane<[](unsigned lane) { return allLanes << lane; }>("%lanemask_ge"),
};

} // namespace

SpecialValue readSpecialRegister(Decoder &decoder, const ptx::Operand &operand, Slot target) {
  if (operand.name == "%reserved_smem_offset_1")
    return {decoder.constant(decoder.reservedSharedOffset()), 4};
  // Performance counters, which nothing has set up.
  if (operand.name.starts_with("%pm"))
    return {decoder.constant(0), 4};
  const auto *special = std::ranges::find(specialRegisters, operand.name, &SpecialRegister::name);
  const size_t axis = operand.component ? std::string_view("xyz").find(operand.component) : 0;
  if (special == std::end(specialRegisters) || axis == std::string_view::npos)
    fail("the emulator does not support the register {}", operand.name);
  const Slot slot = target && special->bytes == 4
                        ? target
                        : decoder.temporary(special->bytes == 8 ? ptx::Type::U64 : ptx::Type::U32);
  decoder.emit({.run = special->handler(), .slots = {slot}, .mode = static_cast<uint8_t>(axis)});
  return {slot, special->bytes};
}

} // namespace hone::emulator
