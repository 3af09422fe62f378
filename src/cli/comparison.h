#pragma once

#include "gpu/assembler.h"
#include "measure/contest.h"

namespace hone::cli {

/// All that `hone compare` has found out about one build.
struct BuildResult {
  /// Why there is no program; empty if there is one.
  std::string failure;
  double compileSeconds = 0;
  /// Hone's alone: before it has precompiled the headers.
  std::optional<double> firstCompileSeconds;
  /// ptxas's report, of the variants too.
  std::vector<KernelResources> resources;
  Standing standing;
};

struct Comparison {
  Device device;
  std::map<Build, BuildResult> builds;
};

/// The tables, and whether the outputs agree.
std::string formatComparison(const Comparison &comparison);
std::string formatComparisonAsJson(const Comparison &comparison);

} // namespace hone::cli
