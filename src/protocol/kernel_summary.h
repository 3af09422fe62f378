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
  /// "a" or "f" if that is specific to a chip or a family.
  std::string archSuffix{};
  /// The real architectures for which the object holds machine code from it.
  std::vector<unsigned> machineCode{};
  /// Covers the module's bitcode and options, and the compiler's version.
  std::string imageDigest;
  std::string toolkitRoot;
  /// Why the kernel has no variants, if so.
  std::string refusal;

  /// In bytes.
  std::vector<uint32_t> parameterSizes{};
  /// As the source has them. It may be empty, and so may each.
  std::vector<std::string> parameterNames{};
  std::vector<Slot> slots;
  /// Module variables whose addresses a variant takes as extra parameters, in this order.
  std::vector<std::string> variables;
  /// A rough count of the instructions that one thread executes.
  uint64_t work = 0;
  /// It may wait for other blocks, other kernels or the host.
  bool mayWait = false;
  /// Its results may depend on the shape of its clusters.
  bool usesClusters = false;
  /// The variables of constant memory that it reads in a loop, where a load through a pointer would be
  /// slower.
  std::vector<uint32_t> bankVariables{};
  /// A device link may have taken another object's code for it, unless that link says otherwise.
  bool awaitsLink = false;
  std::vector<TableUse> tables;
};

/// The runtime keeps a launch's values in arrays of this size.
constexpr size_t maxSlots = 64;

} // namespace hone::protocol
