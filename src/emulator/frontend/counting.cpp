#include "emulator/frontend/counting.h"

#include "emulator/instructions/footprint.h"

#include <cmath>

namespace hone::emulator {
namespace {

/// The subroutine takes 26 to 36 instructions for zeros and NaNs, and more for subnormal numbers.
constexpr double slowDivisionInstructions = 30;

/// The inline code of a division is for normal numbers. If a lane has another, the warp calls a subroutine.
void countSlowDivision(const Op &op, Warp &warp) {
  bool isSlow = false;
  forEachLane(warp.active, [&](unsigned lane) {
    isSlow |= !std::isnormal(warp.read<float>(op.slots[0], lane)) ||
              !std::isnormal(warp.read<float>(op.slots[1], lane));
  });
  if (isSlow && warp.meter)
    warp.meter->countSubroutine(warp.index, slowDivisionInstructions);
}

bool isExactDivision(const ptx::Body &body, const ptx::Instruction &instruction) {
  const auto isSingle = [&](const ptx::Operand &operand) {
    return operand.kind == ptx::Operand::Kind::Float32 ||
           (operand.kind == ptx::Operand::Kind::Register && !operand.negated &&
            ptx::sizeOf(body.registers[operand.index]) == 4);
  };
  return instruction.opcode == Opcode::Div && instruction.has("rn") && instruction.has("f32") &&
         !instruction.guard && instruction.operands.size() == 3 &&
         std::ranges::all_of(instruction.operands, isSingle);
}

} // namespace

Counting::Counting(const PtxRoutine &routine) : body_(routine.body) {
  if (countsAreWanted())
    costs_ = model::issueCosts(body_, {routine.module->target, routine.function->isKernel});
}

std::vector<BasicBlock> Counting::emptyBlocks(std::span<const unsigned> blockOf) const {
  std::vector<BasicBlock> blocks(blockOf.back() + 1);
  for (auto block = blocks.begin(); const model::BlockCost &cost : model::blockCosts(body_, costs_, blockOf))
    block++->cost = cost;
  return blocks;
}

void Counting::countSubroutines(Decoder &decoder) const {
  if (!costs_.empty() && costs_[decoder.instructionIndex()].operations > 0 &&
      isExactDivision(body_, decoder.instruction()))
    decoder.emit({countSlowDivision, {decoder.source(1, ptx::Type::F32), decoder.source(2, ptx::Type::F32)}});
}

void Counting::exempt(std::span<Op> ops, size_t index) const {
  if (!costs_.empty() && costs_[index].skipsMemory)
    for (Op &op : ops)
      op.mode |= op.space != ptx::Space::Generic ? Uncounted : 0;
}

} // namespace hone::emulator
