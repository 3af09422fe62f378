#pragma once

#include "emulator/decode/decoder.h"
#include "model/issue_cost.h"

namespace hone::emulator {

/// Readies a routine for the meter while it is decoded. It does nothing unless `countsAreWanted`.
class Counting {
public:
  explicit Counting(const Routine &routine);

  /// The routine's basic blocks, with their costs and no ops.
  std::vector<BasicBlock> emptyBlocks(std::span<const unsigned> blockOf) const;
  /// Runs the decoder, which is that of the instruction at `index` and emits to `block`.
  void decode(Decoder &&decoder, size_t index, BasicBlock &block) const;

private:
  const ptx::Body &body_;
  std::vector<model::IssueCost> costs_;
};

} // namespace hone::emulator
