#pragma once

#include "protocol/place.h"

#include <llvm/IR/Constants.h>

#include <map>

namespace hone::workload {

/// The launch that an estimate is for.
struct Launch {
  std::array<uint64_t, 3> grid, block;
  unsigned multiprocessors;
  /// Data that fits is taken to be there from the launch before.
  double l2Bytes = 0;
  /// Blocks from these indices on do nothing.
  std::array<uint64_t, 3> usedGrid = grid;
  /// Its integer arguments, whether or not the variant has folded them.
  std::map<protocol::Place, uint64_t> arguments{};

  /// Null unless the value is one of those arguments.
  llvm::ConstantInt *argumentAt(const llvm::Value *value) const;

  uint64_t threads() const { return block[0] * block[1] * block[2]; }
};

} // namespace hone::workload
