#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace hone::gpu {

/// A kernel's definition in PTX that LLVM has written. The views point into that text.
struct PtxKernel {
  std::string_view name;
  /// From the start of the line with `.entry` to where a further directive can go.
  std::string_view heading;
  /// With its braces.
  std::string_view body;
};

/// Those without launch bounds or a limit on their registers. None if the code has `setmaxnreg`: ptxas
/// ignores that in a kernel without a limit, and with one a warp could wait for registers for good.
std::vector<PtxKernel> unboundedKernels(std::string_view ptx);

/// The PTX with the lines that `edit` returns for each of those kernels: one after its heading, and others
/// after its body.
struct KernelEdit {
  std::string directive, sibling;
};
std::string editKernels(std::string_view ptx, const std::function<KernelEdit(const PtxKernel &)> &edit);

} // namespace hone::gpu
