#include "emulator/instructions/families.h"
#include "emulator/machine/fault.h"

namespace hone::emulator {
namespace {

using Kind = Terminator::Kind;

void decodeBranch(Decoder &decoder) {
  decoder.take("uni");
  decoder.endBlock(Kind::Branch).targets = {decoder.blockAt(decoder.operand(0))};
}

void decodeBranchTable(Decoder &decoder) {
  decoder.takeOne({"idx"});
  decoder.take("uni");
  Terminator &end = decoder.endBlock(Kind::BranchTable);
  end.selector = decoder.source(0, ptx::Type::U32);
  for (const ptx::Operand &label : decoder.operand(1).elements)
    end.targets.push_back(decoder.blockAt(label));
}

/// `call (results), callee, (arguments), prototype`, where all but the callee may be missing.
void decodeCall(Decoder &decoder) {
  decoder.take("uni");
  Terminator &end = decoder.endBlock(Kind::Call);
  size_t position = 0;
  const auto takeList = [&](std::vector<StackObject> &objects) {
    if (position < decoder.operandCount() && decoder.operand(position).kind == ptx::Operand::Kind::List)
      for (const ptx::Operand &variable : decoder.operand(position++).elements)
        objects.push_back(decoder.stackObject(variable));
  };
  takeList(end.results);
  if (const ptx::Operand &callee = decoder.operand(position++); callee.kind == ptx::Operand::Kind::Register)
    end.selector = decoder.source(callee, ptx::Type::U64);
  else
    end.callee = &decoder.callee(callee);
  takeList(end.arguments);
}

void decodeReturn(Decoder &decoder) {
  decoder.take("uni");
  decoder.endBlock(decoder.routine().function->isKernel ? Kind::Exit : Kind::Return);
}

void trap(const Op &, Warp &warp) {
  if (warp.active != 0)
    throw Fault(Fault::Kind::Trap, "a trap", firstLane(warp.active));
}

void decodeTrap(Decoder &decoder) {
  decoder.emit({.run = trap});
  if (!decoder.isGuarded())
    decoder.endBlock(Kind::Exit);
}

void sleep(const Op &op, Warp &warp) { warp.spinning.notePoll(reinterpret_cast<uintptr_t>(&op)); }

constexpr Implementation opcodes[] = {
    {Opcode::Bra, decodeBranch, true},
    {Opcode::Brx, decodeBranchTable, true},
    {Opcode::Call, decodeCall, true},
    {Opcode::Ret, decodeReturn, true},
    {Opcode::Exit, [](Decoder &decoder) { decoder.endBlock(Kind::Exit); }, true},
    {Opcode::Trap, decodeTrap, true},
    {Opcode::Brkpt, decodeTrap, true},
    {Opcode::Nanosleep,
     [](Decoder &decoder) {
       decoder.takeOne({"u32"});
       decoder.emit({.run = sleep});
     }},
};

} // namespace

Family controlFamily() { return opcodes; }

} // namespace hone::emulator
