#include "emulator/decode/register_file.h"

#include "support/arithmetic.h"

namespace hone::emulator {
namespace {

unsigned rowsFor(unsigned bytes) { return divideRoundingUp(bytes, sizeof(uint32_t)); }

} // namespace

RegisterFile::RegisterFile(const ptx::Body &body, std::span<const unsigned> blockOf)
    : body_(body), blockOf_(blockOf), registers_(body.registers.size()) {
  for (size_t index = 0; index < body.instructions.size(); ++index) {
    const auto note = [&](const ptx::Operand &operand, bool written) {
      operand.visit([&](const ptx::Operand &part) {
        if (part.kind != ptx::Operand::Kind::Register)
          return;
        Register &entry = registers_[part.index];
        entry.transient = entry.seen ? entry.transient && blockOf[entry.lastUse] == blockOf[index] : written;
        entry.seen = true;
        entry.lastUse = index;
      });
    };
    const ptx::Instruction &instruction = body.instructions[index];
    if (instruction.guard)
      note(*instruction.guard, false);
    // Backwards, as sources are read before the result is written.
    for (size_t position = instruction.operands.size(); position-- > 0;)
      note(instruction.operands[position], position == 0 && !instruction.guard && hasResult(instruction));
  }
}

void RegisterFile::moveTo(size_t instruction) {
  instruction_ = instruction;
  for (; !transients_.empty() && transients_.begin()->first < instruction;
       transients_.erase(transients_.begin()))
    free_[transients_.begin()->second.rows].push_back(transients_.begin()->second.slot);
}

Slot RegisterFile::fresh(unsigned rows) {
  rowCount_ += rows;
  return {-static_cast<intptr_t>(rowCount_ * sizeof(Row))};
}

Slot RegisterFile::allocateUntil(unsigned bytes, size_t until) {
  const unsigned rows = rowsFor(bytes);
  std::vector<Slot> &available = free_[rows];
  if (available.empty())
    available.push_back(fresh(rows));
  const Slot slot = available.back();
  available.pop_back();
  transients_.emplace(until, Transient{slot, rows});
  return slot;
}

Slot RegisterFile::slotOf(unsigned ptxRegister) {
  Register &entry = registers_[ptxRegister];
  const unsigned bytes = ptx::sizeOf(body_.registers[ptxRegister]);
  if (!entry.slot)
    entry.slot = entry.transient ? allocateUntil(bytes, entry.lastUse) : fresh(rowsFor(bytes));
  return entry.slot;
}

Slot RegisterFile::taintOf(unsigned ptxRegister) {
  Register &entry = registers_[ptxRegister];
  if (!entry.taint)
    entry.taint = fresh(1);
  return entry.taint;
}

Slot RegisterFile::temporary(unsigned bytes) { return allocateUntil(bytes, instruction_); }

RegisterFile::Pattern RegisterFile::patternOf(unsigned ptxRegister) {
  constexpr size_t farthest = 256;
  Register &entry = registers_[ptxRegister];
  if (instruction_ < entry.patternEnd)
    return {entry.pattern};
  const auto isIt = [&](const ptx::Operand &part) {
    return part.kind == ptx::Operand::Kind::Register && part.index == ptxRegister;
  };
  size_t last = instruction_;
  bool changes = false;
  for (size_t index = instruction_; !changes && index < std::min(blockOf_.size(), instruction_ + farthest) &&
                                    blockOf_[index] == blockOf_[instruction_];
       ++index) {
    const ptx::Instruction &other = body_.instructions[index];
    for (const ptx::Operand &operand : other.operands)
      if (operand.kind == ptx::Operand::Kind::Address && isIt(operand.elements[0]) &&
          other.opcode == ptx::Opcode::Ld)
        last = index;
    if (hasResult(other))
      other.operands[0].visit([&](const ptx::Operand &part) { changes |= isIt(part); });
  }
  if (last == instruction_)
    return {};
  entry.patternEnd = last + 1;
  return {entry.pattern = allocateUntil(sizeof(uint32_t), last), true};
}

Slot RegisterFile::carry() {
  if (!carry_)
    carry_ = fresh(1);
  return carry_;
}

} // namespace hone::emulator
