#pragma once

#include "emulator/decode/ptx_routine.h"

#include <functional>

namespace hone::emulator {

/// The definition of a variable or function at module level.
struct Symbol {
  const ptx::Module *module = nullptr;
  const ptx::Variable *variable = nullptr;
  const ptx::Function *function = nullptr;
  /// What `mov` gives: for constant memory, an offset into the bank. Shared memory is laid out for each
  /// kernel.
  uint64_t address = 0;
  /// Of a global or constant variable.
  std::span<std::byte> storage;
};

/// What the routines of a kernel share while they are decoded.
struct KernelLinkage {
  struct Placement {
    /// If Local, the offset is from the base of the routine's frame.
    ptx::Space space;
    StackObject object;
  };

  /// What a name means inside a module; null if nothing defines it.
  std::function<const Symbol *(const ptx::Module &, std::string_view)> resolve;
  Kernel &kernel;
  /// Of shared, local and parameter variables.
  std::unordered_map<const ptx::Variable *, Placement> placements;
  uint32_t reservedSharedOffset = 0;
};

} // namespace hone::emulator
