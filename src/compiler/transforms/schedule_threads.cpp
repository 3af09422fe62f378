// Before:  i = 256 * blockIdx.x + threadIdx.x;  out[i] = f(in[i]);
// After:   i = 256 * (4 * blockIdx.x + threadIdx.y) + 4 * threadIdx.x;     merge_x4+join_x4: blocks of 64 by
// 4,
//          x0 = in[i]; ... x3 = in[i + 3];  out[i] = f(x0); ...            on a quarter of the grid
//
// The program's threads and blocks become logical: each still sees its own indices and sizes, which are now
// computed from the hardware's. schedule/ has the mapping, its rules, and the merging of the code.

#include "compiler/ir/kernel_facts.h"
#include "compiler/ir/launch_plan.h"
#include "compiler/ir/launch_shape.h"
#include "compiler/schedule/interleave.h"
#include "compiler/schedule/rules.h"
#include "compiler/transforms/block_code.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/InstSimplifyFolder.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/Local.h>

#include <fmt/format.h>

using namespace llvm;

namespace hone::transforms {
namespace {

using protocol::Formula;
using schedule::AxisMap, schedule::axisCount, schedule::firstGridAxis;

protocol::Place placeOf(unsigned axis) {
  return {axis < firstGridAxis ? protocol::Place::Source::Block : protocol::Place::Source::Grid,
          axis % firstGridAxis};
}

Formula programsSize(unsigned axis) { return Formula(Formula::Kind::Value, placeOf(axis)); }

class Mapper {
public:
  Mapper(Function &kernel, const schedule::Rules &rules, const schedule::Schedule &schedule)
      : kernel_(kernel), module_(*kernel.getParent()), rules_(rules), space_(rules.space()),
        schedule_(schedule), builder_(BasicBlock::Create(kernel.getContext(), "", &kernel),
                                      InstSimplifyFolder(kernel.getDataLayout())) {}

  /// Changes the launch, and computes the program's indices.
  schedule::Start map(const schedule::Members &members) {
    const analysis::ThreadRelations &relations = rules_.relations();
    schedule::Start start{.entry = builder_.GetInsertBlock(),
                          .votes = !rules_.areThreadsFree(),
                          .blockCooperates = relations.barrier || relations.sharedMemory,

                          .dynamicSharedPitch = rules_.dynamicSharedPitch()};
    requireSizes();
    replaceSizeReads();
    threads_.fill(builder_.getInt32(0));
    layOutBlock();
    layOutGrid();
    for (const auto [axis, map] : enumerate(schedule_.axes)) {
      start.first[axis] =
          append(append(tiles_[axis], map.threads, threads_[axis]), map.neighbours, builder_.getInt32(0));
      start.limits[axis] = rules_.overhangs(schedule_, axis) ? sizeOf(axis) : nullptr;
    }
    if (members.ofBlocks() && relations.sharedMemory) {
      ir::addPrecondition(module_, {isEqual(shape_.sharedBytes, space_.dynamicSharedBytes),
                                    "it was made for another size of shared memory"});
      shape_.sharedBytes = rules_.sharedBytesOf(members).dynamic;
    }
    ir::setLaunchShape(kernel_, shape_);
    setBounds();
    return start;
  }

private:
  bool isKnown(unsigned axis) const {
    return space_.isFixed[axis] || axis < firstGridAxis || rules_.flatAxes()[axis];
  }

  void requireSizes() {
    for (unsigned axis = 0; axis < axisCount; ++axis)
      if (isKnown(axis) && !space_.isFixed[axis])
        ir::addPrecondition(
            module_, {isEqual(programsSize(axis), space_.sizes[axis]),
                      fmt::format("it was made for {}Dim.{} = {}", axis < firstGridAxis ? "block" : "grid",
                                  "xyz"[axis % firstGridAxis], space_.sizes[axis])});
  }

  /// The program's.
  Constant *sizeOf(unsigned axis) {
    if (!sizes_[axis])
      sizes_[axis] =
          isKnown(axis)
              ? builder_.getInt32(space_.sizes[axis])
              : ConstantExpr::getPtrToInt(ir::addExtraArgument(module_, {.formula = programsSize(axis)}),
                                          builder_.getInt32Ty());
    return sizes_[axis];
  }

  void replaceSizeReads() {
    largest_.fill(INT32_MAX);
    for (Instruction &instruction : instructions(kernel_))
      if (const auto read = ir::shapeReadOf(&instruction)) {
        const unsigned axis = analysis::axisOf(read->place);
        const std::optional<ConstantRange> range = cast<CallInst>(instruction).getRange();
        if (read->isIndex && range)
          largest_[axis] = std::min(largest_[axis], range->getUnsignedMax().getZExtValue() + 1);
        const AxisMap &map = schedule_.axes[axis];
        const bool stays = !isKnown(axis) && map.tile() * map.near == 1 && map.extent == space_.sizes[axis] &&
                           (axis != firstGridAxis || nearBlocks() == 1);
        if (!read->isIndex && !stays && !instruction.use_empty())
          instruction.replaceAllUsesWith(sizeOf(axis));
      }
  }

  uint64_t nearBlocks() const {
    uint64_t blocks = 1;
    for (const AxisMap &map : schedule_.axes)
      blocks *= map.near;
    return blocks;
  }

  Value *readIndex(unsigned axis, uint64_t count) {
    if (count == 1)
      return builder_.getInt32(0);
    return transforms::readIndex(builder_, placeOf(axis), count);
  }

  /// The number with a further digit at its low end.
  Value *append(Value *number, uint64_t base, Value *digit) {
    return builder_.CreateNUWAdd(builder_.CreateNUWMul(number, builder_.getInt32(base)), digit);
  }

  /// Takes the lowest digit off.
  Value *takeDigit(Value *&number, uint64_t base) {
    Value *whole = std::exchange(number, builder_.CreateUDiv(number, builder_.getInt32(base)));
    return builder_.CreateURem(whole, builder_.getInt32(base));
  }

  void layOutBlock() {
    constexpr unsigned mostAlongZ = 64;
    const ArrayRef<unsigned> order = schedule_.threadOrder;
    const bool fits =
        order.size() < 3 || (order.size() == 3 && schedule_.axes[order[2]].threads <= mostAlongZ);
    block_ = {fits ? 1 : schedule_.threads(), 1, 1};
    Value *flat = readIndex(0, block_[0]);
    for (const auto [place, axis] : enumerate(order)) {
      const unsigned count = schedule_.axes[axis].threads;
      threads_[axis] = fits ? readIndex(place, block_[place] = count) : takeDigit(flat, count);
    }
    std::ranges::copy(block_, shape_.block.begin());
  }

  void layOutGrid() {
    tiles_.fill(builder_.getInt32(0));
    for (unsigned axis = firstGridAxis; axis < axisCount; ++axis) {
      const AxisMap &map = schedule_.axes[axis];
      const uint64_t span = map.tile() * map.near, near = axis == firstGridAxis ? nearBlocks() : 1;
      const bool isTrimmed = map.extent < space_.sizes[axis];
      const Formula extent = isTrimmed ? minimum(programsSize(axis), map.extent) : programsSize(axis);
      Formula &size = shape_.grid[axis - firstGridAxis];
      size = isKnown(axis) ? map.rest() : span == 1 ? extent : (extent + (span - 1)) / span;
      size = near == 1 ? size : size * near;
      tiles_[axis] = readIndex(
          axis, (isKnown(axis) || isTrimmed ? map.rest() : divideCeil(largest_[axis], span)) * near);
    }
    std::array<Value *, axisCount> near;
    for (const auto [axis, map] : enumerate(schedule_.axes))
      near[axis] = takeDigit(tiles_[firstGridAxis], map.near);
    for (const auto [axis, map] : enumerate(schedule_.axes))
      tiles_[axis] = append(tiles_[axis], uint64_t{map.strided} * map.near, near[axis]);
  }

  void setBounds() {
    // A larger block fits only with under 128 registers. A bound on a smaller one would rule out a cap.
    constexpr uint64_t mostUnbounded = 512;
    ir::dropLaunchBounds(kernel_);
    if (schedule_.threads() > mostUnbounded)
      kernel_.addFnAttr("nvvm.maxntid", std::to_string(schedule_.threads()));
    for (unsigned axis = 0; axis < firstGridAxis; ++axis)
      ir::attachFacts(module_, std::array{protocol::Slot{placeOf(axis)}},
                      std::array{protocol::Fact{block_[axis], protocol::Fact::Kind::Equals}});
  }

  Function &kernel_;
  Module &module_;
  const schedule::Rules &rules_;
  const schedule::Space &space_;
  const schedule::Schedule &schedule_;
  IRBuilder<InstSimplifyFolder> builder_;
  protocol::LaunchShape shape_;
  std::array<uint64_t, 3> block_{};
  /// The program's sizes, and the largest that a launch may have.
  std::array<Constant *, axisCount> sizes_{};
  schedule::Indices largest_{};
  /// For each of the program's axes, the digit that the thread's place gives, and all that its block's does.
  std::array<Value *, axisCount> threads_{}, tiles_{};
};

} // namespace

/// The parameter has the steps between semicolons.
ir::Refusal scheduleThreads(Function &kernel, StringRef parameter, FunctionAnalysisManager &analyses) {
  removeUnreachableBlocks(kernel);
  // Merged blocks may each have a copy of these.
  convertUsersOfConstantsToInstructions(
      to_vector_of<Constant *>(schedule::sharedVariablesOf(*kernel.getParent())), &kernel);
  analysis::invalidate(kernel, analyses);
  schedule::Rules rules(kernel, analyses);
  const schedule::Schedule schedule(rules.space(), to_vector(split(parameter, ';')));
  if (ir::Refusal refusal = rules.refuse(schedule))
    return refusal;

  const schedule::Members members = rules.membersOf(schedule);
  const SmallVector<BasicBlock *> body(make_pointer_range(kernel));
  schedule::interleave(members, body, Mapper(kernel, rules, schedule).map(members));
  return {};
}

} // namespace hone::transforms
