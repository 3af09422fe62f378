#pragma once

#include "protocol/kernel_summary.h"

#include <string>
#include <vector>

namespace hone::protocol {

/// One decision of the compiler, in the user's terms.
struct Remark {
  std::string text;
  /// "app.cu:12"; empty if the code has no line information.
  std::string line{};
  /// Only a refusal has one: what would lift it.
  std::string cure{};

  bool isRefusal() const { return !cure.empty(); }
};

using Remarks = std::vector<Remark>;

struct KernelExplanation {
  KernelSummary summary;
  std::string line;
  /// It is defined in a header of the toolkit.
  bool inToolkit = false;
  /// From its launch bounds, or 0.
  unsigned maxThreads = 0;
  Remarks variants, arguments, tables, calls;
};

/// What honecc tells `hone explain` about one module of device code.
struct ModuleExplanation {
  std::string ptx;
  /// An encoded ModuleImage.
  std::string image;
  bool relocatable = false;
  std::vector<KernelExplanation> kernels;
};

} // namespace hone::protocol
