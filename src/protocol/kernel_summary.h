#pragma once

#include "protocol/tables.h"

#include <cstdint>
#include <string>
#include <vector>

namespace hone::protocol {

/// One value of a launch that the kernel can profit from knowing about.
struct Slot {
  enum class Type : uint8_t { Integer, Float, Pointer };
  enum class Access : uint8_t { None, Read, Write };

  Place place;
  Type type = Type::Integer;
  /// The exact value would fold code; for a pointer, being null would. Otherwise an integer's range helps.
  bool wantsValue = false;
  bool wantsAlignment = false;
  /// What the kernel does through a pointer whose overlap with others is worth checking.
  Access access = Access::None;
  /// The program has asked for its value to be folded.
  bool wanted = false;
};

/// What the compiler tells the runtime about a kernel.
struct KernelSummary {
  std::string name;
  /// The virtual architecture that it was compiled for, as a number: 80.
  unsigned arch = 0;
  /// Covers the module's bitcode and options.
  std::string imageDigest;
  std::string toolkitRoot;
  /// Why the kernel has no variants, if so.
  std::string refusal;

  uint32_t parameterCount = 0;
  std::vector<Slot> slots;
  /// Module variables whose addresses a variant takes as extra parameters, in this order.
  std::vector<std::string> variables;
  /// A rough count of the instructions that one thread executes.
  uint64_t work = 0;
  /// It may wait for other blocks, other kernels or the host.
  bool mayWait = false;
  /// A variant reads constant memory through a pointer, which in a loop may cost more than it wins.
  bool readsConstantsInLoop = false;
  /// A device link may have taken another object's code for it, unless that link says otherwise.
  bool awaitsLink = false;
  std::vector<TableUse> tables;
};

/// The runtime keeps a launch's values in arrays of this size.
constexpr size_t maxSlots = 64;

} // namespace hone::protocol
