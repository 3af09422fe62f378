#pragma once

#include "ptx/outline.h"

#include <functional>
#include <string>

namespace hone::gpu {

/// The kernels without launch bounds or a limit on their registers. None if the code has `setmaxnreg`: ptxas
/// ignores that in a kernel without a limit, and with one a warp could wait for registers for good. None
/// either if the text is malformed, which is for ptxas to report.
std::vector<ptx::KernelText> unboundedKernels(std::string_view ptx);

/// Lines to add to a kernel: one after its heading, and others after its body.
struct KernelEdit {
  std::string directive, sibling;
};

/// The PTX with the lines that `edit` returns for each of those kernels.
std::string editKernels(std::string_view ptx, const std::function<KernelEdit(const ptx::KernelText &)> &edit);

} // namespace hone::gpu
