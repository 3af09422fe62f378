#include "emulator/decode/routine_builder.h"

#include "emulator/decode/block_order.h"
#include "emulator/decode/decoder.h"
#include "model/block_cost.h"

namespace hone::emulator {
namespace {

/// The basic block of each instruction.
std::vector<unsigned> splitIntoBlocks(const ptx::Body &body) {
  std::vector<bool> starts(body.instructions.size() + 1);
  for (size_t index = 0; index < body.instructions.size(); ++index) {
    const ptx::Instruction &instruction = body.instructions[index];
    if (mayEndBlock(instruction))
      starts[index + 1] = true;
    for (const ptx::Operand &operand : instruction.operands)
      operand.visit([&](const ptx::Operand &part) {
        if (part.kind == ptx::Operand::Kind::Label)
          starts[part.index] = true;
      });
  }
  std::vector<unsigned> blockOf(body.instructions.size());
  for (size_t index = 1; index < blockOf.size(); ++index)
    blockOf[index] = blockOf[index - 1] + starts[index];
  return blockOf;
}

std::vector<std::vector<unsigned>> successorsOf(const std::vector<BasicBlock> &blocks) {
  using enum Terminator::Kind;
  std::vector<std::vector<unsigned>> successors;
  for (const BasicBlock &block : blocks) {
    const Terminator &end = block.end;
    successors.push_back(end.targets);
    if (end.guard ||
        (end.kind != Branch && end.kind != BranchTable && end.kind != Return && end.kind != Exit))
      successors.back().push_back(successors.size());
  }
  return successors;
}

} // namespace

void decodeRoutine(Routine &routine, KernelLinkage &linkage) {
  const ptx::Body &body = routine.body;
  const std::vector<unsigned> blockOf = splitIntoBlocks(body);
  RegisterFile registers(body, blockOf);
  for (const BlockCost &cost : blockCosts(body, blockOf))
    routine.blocks.push_back({.cost = cost});

  for (size_t index = 0; index < body.instructions.size(); ++index) {
    BasicBlock &block = routine.blocks[blockOf[index]];
    registers.moveTo(index);
    Decoder(routine, linkage, registers, blockOf, body.instructions[index], block).decode();
    const bool endsBlock = index + 1 == blockOf.size() || blockOf[index + 1] != blockOf[index];
    block.origins.resize(block.ops.size() + endsBlock, &body.instructions[index]);
  }
  routine.registerRows = registers.rowCount();

  for (unsigned rank = 0; const unsigned block : orderForReconvergence(successorsOf(routine.blocks)))
    routine.blocks[block].rank = rank++;
}

} // namespace hone::emulator
