#pragma once

#include "emulator/machine/code.h"
#include "ptx/instruction_kinds.h"

namespace hone::emulator {

/// Gives a routine's registers their slots. PTX has a new register for nearly every value; those that live
/// within one basic block share slots, so that a warp's registers stay in the processor's cache.
class RegisterFile {
public:
  RegisterFile(const ptx::Body &body, std::span<const unsigned> blockOf);

  /// Instructions are visited in order. Frees the slots that earlier ones used last.
  void moveTo(size_t instruction);

  Slot slotOf(unsigned ptxRegister);
  /// Whether it holds a value from one basic block to another.
  bool isLasting(unsigned ptxRegister) const { return !registers_[ptxRegister].transient; }
  /// Where a checked kernel keeps the taint of its value.
  Slot taintOf(unsigned ptxRegister);
  /// Valid until the next instruction.
  Slot temporary(unsigned bytes);
  /// A row in which loads share what they have found out about the addresses in one register.
  struct Pattern {
    Slot slot;
    /// Whether the running instruction is the first to use it.
    bool isNew = false;
  };
  /// Empty unless other loads from it follow in the running one's block, before the register changes.
  Pattern patternOf(unsigned ptxRegister);
  /// The carry flag of add.cc and its kin.
  Slot carry();

  unsigned rowCount() const { return rowCount_; }

private:
  struct Register {
    Slot slot, taint;
    bool seen = false;
    /// Written before it is read, and used in a single block.
    bool transient = false;
    size_t lastUse = 0;
    Slot pattern;
    size_t patternEnd = 0;
  };

  struct Transient {
    Slot slot;
    unsigned rows;
  };

  Slot fresh(unsigned rows);
  Slot allocateUntil(unsigned bytes, size_t until);

  const ptx::Body &body_;
  std::span<const unsigned> blockOf_;
  std::vector<Register> registers_;
  size_t instruction_ = 0;
  std::multimap<size_t, Transient> transients_;
  /// By their number of rows.
  std::map<unsigned, std::vector<Slot>> free_;
  Slot carry_;
  unsigned rowCount_ = 0;
};

} // namespace hone::emulator
