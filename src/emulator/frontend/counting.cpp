#include "emulator/frontend/counting.h"

#include "emulator/instructions/footprint.h"

#include <cmath>

namespace hone::emulator {
namespace {

/// The subroutine takes 26 to 36 instructions for zeros and NaNs, and more for subnormal numbers.
constexpr double slowDivisionInstructions = 30, slowDivisionCycles = 200;

/// The inline code of a division is for normal numbers. If a lane has another, the warp calls a subroutine.
void countSlowDivision(const Op &op, Warp &warp) {
  bool isSlow = false;
  forEachLane(warp.active, [&](unsigned lane) {
    isSlow |= !std::isnormal(warp.read<float>(op.slots[0], lane)) ||
              !std::isnormal(warp.read<float>(op.slots[1], lane));
  });
  if (isSlow && warp.meter)
    warp.meter->countSubroutine(warp.index, slowDivisionInstructions, slowDivisionCycles);
}

void expectAccess(const Op &op, Warp &warp) {
  if (warp.meter)
    warp.meter->expect(std::bit_cast<model::AccessCost>(static_cast<uint32_t>(op.immediate)));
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

Counting::Counting(const PtxRoutine &routine, std::span<const unsigned> blockOf)
    : body_(routine.body), isKernel_(routine.function->isKernel) {
  bodyCost_.blocks.resize(blockOf.back() + 1);
  if (!countsAreWanted())
    return;
  costs_ = model::issueCosts(body_, {routine.module->target, isKernel_});
  bodyCost_ = model::bodyCost(body_, costs_, blockOf);
}

std::vector<BasicBlock> Counting::emptyBlocks(Kernel &kernel) const {
  kernel.drawsFromCounter |= bodyCost_.drawsFromCounter;
  // A function may be called in a loop.
  kernel.mayWaitForBlocks |= bodyCost_.pollsInLoop || (bodyCost_.polls && !isKernel_);
  std::vector<BasicBlock> blocks;
  blocks.reserve(bodyCost_.blocks.size());
  for (const model::BlockCost &cost : bodyCost_.blocks)
    blocks.push_back({.cost = cost, .number = kernel.basicBlocks++});
  return blocks;
}

void Counting::announce(Decoder &decoder) const {
  if (costs_.empty())
    return;
  const size_t index = decoder.instructionIndex();
  const ptx::Instruction &instruction = decoder.instruction();
  if (const std::optional<model::AccessCost> &access = bodyCost_.accesses[index]) {
    decoder.emit({.run = expectAccess, .immediate = std::bit_cast<uint32_t>(*access)});
  }
  if (costs_[index].operations > 0 && isExactDivision(body_, instruction))
    decoder.emit({countSlowDivision, {decoder.source(1, ptx::Type::F32), decoder.source(2, ptx::Type::F32)}});
}

void Counting::exempt(std::span<Op> ops, size_t index) const {
  if (!costs_.empty() && costs_[index].skipsMemory)
    for (Op &op : ops)
      op.mode |= op.space != ptx::Space::Generic ? Uncounted : 0;
}

} // namespace hone::emulator
