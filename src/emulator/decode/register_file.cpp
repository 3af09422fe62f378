#include "emulator/decode/register_file.h"

#include "support/arithmetic.h"

namespace hone::emulator {
namespace {

unsigned rowsFor(unsigned bytes) { return divideRoundingUp(bytes, sizeof(uint32_t)); }

/// Errs towards no, which only costs a slot.
bool writesFirstOperand(const ptx::Instruction &instruction) {
  constexpr std::string_view readers[] = {"bar",       "barrier",      "brx",    "call",
                                          "nanosleep", "stackrestore", "syscall"};
  return !instruction.guard && !instruction.operands.empty() &&
         instruction.operands[0].kind != ptx::Operand::Kind::Address &&
         std::ranges::find(readers, instruction.opcode) == std::end(readers);
}

} // namespace

RegisterFile::RegisterFile(const ptx::Body &body, std::span<const unsigned> blockOf)
    : body_(body), registers_(body.registers.size()) {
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
      note(instruction.operands[position], position == 0 && writesFirstOperand(instruction));
  }
}

void RegisterFile::moveTo(size_t instruction) {
  instruction_ = instruction;
  for (; !loans_.empty() && loans_.begin()->first < instruction; loans_.erase(loans_.begin()))
    free_[loans_.begin()->second.rows].push_back(loans_.begin()->second.slot);
}

Slot RegisterFile::fresh(unsigned rows) {
  rowCount_ += rows;
  return {-static_cast<intptr_t>(rowCount_ * sizeof(Row))};
}

Slot RegisterFile::borrow(unsigned bytes, size_t until) {
  const unsigned rows = rowsFor(bytes);
  std::vector<Slot> &available = free_[rows];
  if (available.empty())
    available.push_back(fresh(rows));
  const Slot slot = available.back();
  available.pop_back();
  loans_.emplace(until, Loan{slot, rows});
  return slot;
}

Slot RegisterFile::slotOf(unsigned ptxRegister) {
  Register &entry = registers_[ptxRegister];
  const unsigned bytes = ptx::sizeOf(body_.registers[ptxRegister]);
  if (!entry.slot)
    entry.slot = entry.transient ? borrow(bytes, entry.lastUse) : fresh(rowsFor(bytes));
  return entry.slot;
}

Slot RegisterFile::temporary(unsigned bytes) { return borrow(bytes, instruction_); }

Slot RegisterFile::carry() {
  if (!carry_)
    carry_ = fresh(1);
  return carry_;
}

} // namespace hone::emulator
