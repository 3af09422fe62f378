#pragma once

#include "emulator/decode/decoder.h"
#include "model/issue_cost.h"

namespace hone::emulator {

/// Readies a routine for the meter while it is decoded. It does nothing unless `countsAreWanted`.
class Counting {
public:
  Counting(const PtxRoutine &routine, std::span<const unsigned> blockOf);

  /// The routine's basic blocks, with their costs and no ops.
  std::vector<BasicBlock> emptyBlocks(Kernel &kernel) const;
  /// Emits the op that tells the meter what ptxas makes of the next instruction, if it must know.
  void announce(Decoder &decoder) const;
  /// Keeps the meter from the ops of the instruction at `index`, if its machine code would not touch memory.
  void exempt(std::span<Op> ops, size_t index) const;

private:
  const ptx::Body &body_;
  const bool isKernel_;
  std::vector<model::IssueCost> costs_;
  model::BodyCost bodyCost_;
};

} // namespace hone::emulator
