#include "emulator/frontend/routine_builder.h"

#include "emulator/decode/decoder.h"
#include "emulator/frontend/contraction.h"
#include "emulator/frontend/counting.h"
#include "emulator/frontend/instrumentation.h"
#include "emulator/frontend/loop_control.h"
#include "emulator/instructions/families.h"
#include "ptx/control_flow.h"

namespace hone::emulator {
namespace {

/// Whether decoding the instruction may call `endBlock`.
bool mayEndBlock(const ptx::Instruction &instruction) {
  const Implementation *implementation = findImplementation(instruction);
  return implementation && implementation->endsBlock;
}

void emitOps(Decoder &decoder) {
  const Implementation *implementation = findImplementation(decoder.instruction());
  decoder.require(implementation != nullptr);
  const Op observation = decoder.kernel().observers ? instrument(decoder) : Op{};
  decoder.restoreModifiers();
  implementation->decode(decoder);
  decoder.observeEnd(observation);
}

std::vector<std::vector<unsigned>> successorsOf(const std::vector<BasicBlock> &blocks) {
  std::vector<std::vector<unsigned>> successors;
  successors.reserve(blocks.size());
  for (const BasicBlock &block : blocks)
    successors.push_back(block.end.successors(successors.size()));
  return successors;
}

void applyLoopControl(PtxRoutine &routine, const LoopControl &loopControl, RegisterFile &registers) {
  for (unsigned index = 0; index < loopControl.registers.size(); ++index)
    if (loopControl.registers[index] && registers.isLasting(index))
      for (unsigned byte = 0; byte < ptx::sizeOf(routine.body.registers[index]); byte += sizeof(uint32_t))
        routine.loopControl.push_back({registers.slotOf(index).location + byte * intptr_t{warpSize}});
  for (const unsigned index : loopControl.timedBlocks) {
    BasicBlock &block = routine.blocks[index];
    block.ops.push_back({.run = [](const Op &, Warp &warp) { warp.spinning.noteClock(); }});
    block.origins.push_back(block.origins.back());
  }
}

} // namespace

void decodeRoutine(PtxRoutine &routine, KernelLinkage &linkage) {
  const ptx::Body &body = routine.body;
  const std::vector<unsigned> blockOf = splitIntoBlocks(body, mayEndBlock);
  const Counting counting(routine, blockOf);
  routine.blocks = counting.emptyBlocks(linkage.kernel);
  if (!routine.module->isForDebugging)
    contract(routine.body);
  RegisterFile registers(body, blockOf);

  for (size_t index = 0; index < body.instructions.size(); ++index) {
    BasicBlock &block = routine.blocks[blockOf[index]];
    registers.moveTo(index);
    Decoder decoder(routine, linkage, registers, blockOf, body.instructions[index], block);
    counting.announce(decoder);
    const size_t firstOp = block.ops.size();
    if (linkage.kernel.observers)
      instrumentGuard(decoder);
    decoder.decode(emitOps);
    counting.exempt(std::span(block.ops).subspan(firstOp), index);
    const bool endsBlock = index + 1 == blockOf.size() || blockOf[index + 1] != blockOf[index];
    block.origins.resize(block.ops.size() + endsBlock, index);
  }

  const std::vector<std::vector<unsigned>> successors = successorsOf(routine.blocks);
  const ptx::LoopNest loops(successors);
  // A warp runs its earliest block first, so it reconverges at the same places however the code is laid out.
  for (unsigned rank = 0; const unsigned block : loops.order())
    routine.blocks[block].rank = rank++;
  for (BasicBlock &block : routine.blocks)
    if (!block.end.targets.empty())
      block.end.target = &routine.blocks[block.end.targets[0]];
  applyLoopControl(routine, findLoopControl(routine, blockOf, successors, loops), registers);
  routine.registerRows = registers.rowCount();
}

} // namespace hone::emulator
