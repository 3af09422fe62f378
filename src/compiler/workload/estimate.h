#pragma once

#include "model/workload.h"

#include "protocol/place.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/PassManager.h>

#include <map>

namespace hone::workload {

/// The launch that an estimate is for.
struct Launch {
  std::array<uint64_t, 3> grid, block;
  unsigned multiprocessors;
  /// Its integer arguments, whether or not the variant has folded them.
  std::map<protocol::Place, uint64_t> arguments{};

  /// Null unless the value is one of those arguments.
  llvm::ConstantInt *argumentAt(const llvm::Value *value) const;

  double blocks() const { return static_cast<double>(grid[0] * grid[1] * grid[2]); }
  uint64_t threads() const { return block[0] * block[1] * block[2]; }
  double warps() const { return static_cast<double>(llvm::divideCeil(threads(), 32)); }
};

/// What the emulator would count for the launch, from the code alone.
model::Workload estimate(llvm::Function &kernel, llvm::FunctionAnalysisManager &analyses,
                         const Launch &launch);

} // namespace hone::workload
