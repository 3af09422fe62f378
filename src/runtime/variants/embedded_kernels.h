#pragma once

#include "protocol/kernel_summary.h"
#include "shim/interface.h"

#include <map>
#include <string_view>

namespace hone::runtime {

/// What the program's objects hold of one kernel.
struct EmbeddedKernel {
  protocol::KernelSummary summary;
  std::string_view image;
  /// Why the generic kernel may have been made from something else, if so.
  std::string doubt{};
};

bool isEmbedded(const HoneProgram &program, const void *hostFunction);

/// For the virtual architecture that the generic kernel was made from, and the real one of its machine code.
/// Throws an Error if there is nothing.
EmbeddedKernel findEmbedded(const HoneProgram &program, const void *hostFunction, unsigned arch,
                            unsigned machineArch);

/// By their digests.
std::map<std::string, std::string_view> imagesOf(const HoneProgram &program);

/// A digest of its device code, which is the same wherever the program is.
std::string identityOf(const HoneProgram &program);

} // namespace hone::runtime
