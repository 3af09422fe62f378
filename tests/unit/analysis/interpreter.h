#pragma once

#include "random_kernel.h"

#include <llvm/Analysis/LoopInfo.h>

#include <functional>

namespace hone::analysis {

/// One thread of a random kernel, as it runs.
struct ThreadState {
  /// threadIdx and blockIdx.
  std::array<uint32_t, 6> indices;
  /// A pointer's value is its distance from the kernel's buffer.
  llvm::DenseMap<const llvm::Value *, llvm::Constant *> values;
  /// The trips that each loop has completed.
  llvm::DenseMap<const llvm::Loop *, uint64_t> trips;
};

/// Runs every thread, and calls `visit` at each load and store. Returns false if a thread runs long or
/// overflows where the code says that it does not.
bool runLaunch(llvm::Function &kernel, const llvm::LoopInfo &loops, const RandomKernel &launch,
               const std::function<void(const llvm::Instruction &, const ThreadState &)> &visit);

} // namespace hone::analysis
