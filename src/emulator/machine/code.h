#pragma once

#include "emulator/machine/lanes.h"
#include "emulator/machine/observer.h"
#include "model/block_cost.h"
#include "ptx/types.h"

#include <deque>
#include <memory>
#include <span>
#include <unordered_map>

namespace hone::emulator {

struct Op;
struct Routine;

/// Where an operand's lanes are. A register is a negative offset from the top of its frame and a constant is
/// an address, so the sign tells them apart without a branch.
struct Slot {
  intptr_t location = 0;

  explicit operator bool() const { return location != 0; }
  bool isConstant() const { return location > 0; }
  template <class T> Lanes<T> &lanes(uintptr_t registerTop) const {
    return *reinterpret_cast<Lanes<T> *>(location + (registerTop & location >> 63));
  }
};

using Handler = void (*)(const Op &, Warp &);

/// One step of a warp that cannot change its course. An instruction decodes to one or a few.
struct Op {
  Handler run = nullptr;
  /// By convention, results come first.
  std::array<Slot, 5> slots{};
  /// The handler gives these their meaning.
  int64_t immediate = 0;
  ptx::Space space = ptx::Space::Generic;
  uint8_t count = 0;
  uint8_t mode = 0;
  /// Bytes at the end of a widened load that may lie past the end of the memory.
  uint8_t unusedTail = 0;
};

/// The entry of `Kernel::details` that an op's `immediate` points to.
template <class T> const T &detailOf(const Op &op) { return *reinterpret_cast<const T *>(op.immediate); }

/// A parameter or result, in a frame's part of local memory.
struct StackObject {
  uint32_t offset = 0;
  uint32_t size = 0;
};

/// How a basic block ends. Lanes whose guard fails go straight to the next block.
struct Terminator {
  enum class Kind : uint8_t {
    /// Goes to the next block.
    Continue,
    /// Goes to `targets[0]`.
    Branch,
    /// Goes to `targets[selector]`.
    BranchTable,
    /// Calls `callee`, or else the address in `selector`.
    Call,
    Return,
    Exit,
    /// Waits for the lanes in `selector`, publishes `value` to them, and runs `completion`.
    Collective,
    /// Waits at the barrier `selector` for `threadCount` threads, votes with `value`, and runs `completion`.
    Barrier,
    /// Counts towards a barrier without waiting for it.
    BarrierArrival,
    /// Waits until the whole cluster has arrived at its barrier.
    ClusterWait,
  };

  Kind kind = Kind::Continue;
  Slot guard;
  bool guardNegated = false;
  std::vector<unsigned> targets;
  Slot selector;
  Slot value;
  bool wideValue = false;
  Slot threadCount;
  Op completion;
  /// That of `targets[0]`.
  const struct BasicBlock *target = nullptr;
  /// In an observed kernel, runs when lanes arrive at a block's barrier, and else just before `completion`.
  Op observation;
  const Routine *callee = nullptr;
  std::vector<StackObject> arguments;
  std::vector<StackObject> results;

  /// The blocks that may follow, if this ends the one at `index`.
  std::vector<unsigned> successors(unsigned index) const {
    std::vector<unsigned> all = targets;
    if (guard ||
        (kind != Kind::Branch && kind != Kind::BranchTable && kind != Kind::Return && kind != Kind::Exit))
      all.push_back(index + 1);
    return all;
  }
};

/// A block's barriers: the 16 that a program can name, and then one for each warpgroup.
constexpr unsigned namedBarriers = 16, warpsInGroup = 4, barrierCount = namedBarriers + 32 / warpsInGroup;

struct BasicBlock {
  std::vector<Op> ops;
  /// Of the lanes of a warp that have diverged, those at the lowest rank run first.
  unsigned rank = 0;
  Terminator end;
  model::BlockCost cost;
  /// Among all of its kernel's.
  unsigned number = 0;
  /// The number of the instruction behind each op, and then of that behind the terminator.
  std::vector<unsigned> origins;

  const BasicBlock *next() const { return this + 1; }
};

/// A decoded kernel or device function. A front end derives from it, and numbers its instructions.
struct Routine {
  virtual ~Routine() = default;

  /// Names an instruction's line of source: "app.cu:7", or "app.cu:7 (in tile.h:20)" for inlined code.
  virtual std::string describeLine(unsigned instruction) const = 0;

  /// Mangled.
  std::string_view name;
  bool isKernel = false;
  std::vector<BasicBlock> blocks;
  unsigned registerRows = 0;
  uint32_t stackBytes = 0;
  /// The rows of the registers that outlive a basic block and can decide when a loop ends.
  std::vector<Slot> loopControl;
  std::vector<StackObject> parameters;
  std::vector<StackObject> results;
};

/// Each literal once, repeated for every lane.
class ConstantPool {
public:
  template <class T> Slot slotOf(T value) {
    auto &constants = std::get<Constants<Word<T>>>(constants_);
    const auto [entry, isNew] = constants.try_emplace(toWord(value));
    if (isNew)
      entry->second.lanes = broadcast(value);
    return {reinterpret_cast<intptr_t>(&entry->second)};
  }

private:
  template <class W> struct alignas(Row) Constant {
    Lanes<W> lanes;
  };
  template <class W> using Constants = std::unordered_map<W, Constant<W>>;

  std::tuple<Constants<uint32_t>, Constants<uint64_t>> constants_;
};

/// The lowest address of each state space. On a GPU only some start at 0, and a pointer a little before an
/// array in the others is still less than the array's.
struct Origins {
  static constexpr uint32_t local = 1 << 23, parameters = 1024;

  /// From sm_90, the system has the first KiB of shared memory.
  explicit Origins(unsigned arch = 0) : addresses{0, 0, 0, arch >= 90 ? 1024U : 0, local, parameters} {}
  uint32_t operator[](ptx::Space space) const { return addresses[static_cast<size_t>(space)]; }

  std::array<uint32_t, static_cast<size_t>(ptx::Space::Param) + 1> addresses;
};

/// A decoded kernel, with its own copy of the functions it may call, as their shared memory is laid out for
/// it.
struct Kernel {
  const Routine *entry = nullptr;
  /// By the address that device code knows them under.
  std::unordered_map<uint64_t, std::unique_ptr<Routine>> routines;
  ConstantPool constants;
  /// Of the device that it is decoded for.
  unsigned arch = 0;
  Origins origins;
  /// Why some instructions cannot be run.
  std::deque<std::string> refusals;
  /// The operands of ops that have too many for their slots.
  std::vector<std::shared_ptr<const void>> details;
  std::span<std::byte> constantBank;
  /// Offsets are into the launch's parameter buffer.
  std::vector<StackObject> parameters;
  uint32_t parameterBytes = 0;
  uint32_t staticSharedBytes = 0;
  /// With the system's part, if the kernel uses that.
  uint32_t fixedSharedBytes = 0;
  /// From the start of the bank.
  uint32_t dynamicSharedOffset = 0;
  unsigned basicBlocks = 0;
  // These two are known only if counts are wanted.
  bool mayWaitForBlocks = false;
  bool drawsFromCounter = false;
  bool usesHeap = false;
  bool usesWarpgroups = false;
  /// Null unless it has been decoded to be watched.
  std::unique_ptr<ObserverFactory> observers;
};

} // namespace hone::emulator
