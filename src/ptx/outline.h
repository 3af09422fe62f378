#pragma once

// Places in a module's text, for those who edit it or only list its kernels. Unlike `parseModule`, this needs
// to understand no directive but a kernel's, so it takes all that ptxas takes. Each function throws an Error
// if a brace, a string or a comment is never closed.

#include "ptx/opcodes.h"

#include <string_view>
#include <unordered_set>
#include <vector>

namespace hone::ptx {

/// A kernel's definition. The views point into the module's text.
struct KernelText {
  std::string_view name;
  /// From its linkage to where a further directive can go.
  std::string_view heading;
  /// With its braces.
  std::string_view body;
  /// Whether it has launch bounds or a limit on its registers.
  bool isBounded = false;
};

/// The kernels that the module defines, in their order. Their bodies are passed over without being read.
std::vector<KernelText> findKernels(std::string_view module);

/// The names that the module's operands and declarations mention, but for those that begin with `%`. That of
/// a kernel is there only if something refers to the kernel. Debug information does not count.
std::unordered_set<std::string_view> findNamesInUse(std::string_view module);

/// Whether any function has an instruction with the opcode, which must be one that takes modifiers.
bool hasInstruction(std::string_view module, Opcode opcode);

/// Each place, in order, at which a body names a label that it defines.
std::vector<std::string_view> findLabels(std::string_view body);

} // namespace hone::ptx
