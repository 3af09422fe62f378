#pragma once

#include "variant/messages.h"

#include <string>
#include <vector>

namespace hone {

struct VariantCode {
  std::string ptx;
  /// One for each slot.
  std::vector<Extent> extents;
};

/// Compiles one kernel of `image`, under `facts`, to a PTX module of its own.
VariantCode compileVariant(const ModuleImage &image, const KernelSummary &kernel, const Facts &facts,
                           const std::string &entryName);

} // namespace hone
