#pragma once

#include "emulator/decode/decoder.h"
#include "model/issue_cost.h"

namespace hone::emulator {

/// Readies a routine for the meter while it is decoded. It does nothing unless `countsAreWanted`.
class Counting {
public:
  explicit Counting(const PtxRoutine &routine);

  /// The routine's basic blocks, with their costs and no ops.
  std::vector<BasicBlock> emptyBlocks(std::span<const unsigned> blockOf) const;
  /// Emits the op that goes before an instruction whose machine code calls a subroutine for some values.
  void countSubroutines(Decoder &decoder) const;
  /// Keeps the meter from the ops of the instruction at `index`, if its machine code would not touch memory.
  void exempt(std::span<Op> ops, size_t index) const;

private:
  const ptx::Body &body_;
  std::vector<model::IssueCost> costs_;
};

} // namespace hone::emulator
