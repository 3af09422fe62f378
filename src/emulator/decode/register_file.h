#pragma once

#include "emulator/machine/code.h"

namespace hone::emulator {

/// Gives a routine's registers their slots. PTX has a new register for nearly every value; those that live
/// within one basic block share slots, so that a warp's registers stay in the processor's cache.
class RegisterFile {
public:
  RegisterFile(const ptx::Body &body, std::span<const unsigned> blockOf);

  /// Instructions are visited in order. Frees the slots that earlier ones used last.
  void moveTo(size_t instruction);

  Slot slotOf(unsigned ptxRegister);
  /// Valid until the next instruction.
  Slot temporary(unsigned bytes);
  /// The carry flag of add.cc and its kin.
  Slot carry();

  unsigned rowCount() const { return rowCount_; }

private:
  struct Register {
    Slot slot;
    bool seen = false;
    /// Written before it is read, and used in a single block.
    bool transient = false;
    size_t lastUse = 0;
  };

  struct Loan {
    Slot slot;
    unsigned rows;
  };

  Slot fresh(unsigned rows);
  Slot borrow(unsigned bytes, size_t until);

  const ptx::Body &body_;
  std::vector<Register> registers_;
  size_t instruction_ = 0;
  std::multimap<size_t, Loan> loans_;
  /// By their number of rows.
  std::map<unsigned, std::vector<Slot>> free_;
  Slot carry_;
  unsigned rowCount_ = 0;
};

} // namespace hone::emulator
