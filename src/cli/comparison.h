#pragma once

#include "gpu/cubin_reader.h"
#include "measure/contest.h"

namespace hone::cli {

/// All that `hone compare` has found out about one build.
struct BuildResult {
  /// Why there is no program; empty if there is one.
  std::string failure;
  double compileSeconds = 0;
  /// Hone's alone: before it has precompiled the headers.
  std::optional<double> firstCompileSeconds;
  /// The resources in each cubin, those of variants included.
  std::vector<gpu::ResourcesByFunction> resources;
  measure::Standing standing;
  /// Launched, but not compiled by this build's compiler.
  std::vector<std::string> foreignKernels;
};

struct Comparison {
  measure::Device device;
  /// Whether a project's own command has built it, so that the compile times include all its other work.
  bool isWholeBuild = false;
  std::map<measure::Build, BuildResult> builds;
};

inline std::string_view compilerOf(measure::Build build) {
  return build < measure::Build::Generic ? measure::titleOf(build) : "Hone";
}

/// The user's NVCC_PREPEND_FLAGS and NVCC_APPEND_FLAGS, as that build's compiler can take them.
Environment flagVariablesFor(measure::Build build);

/// The tables, and whether the outputs agree.
std::string formatComparison(const Comparison &comparison);
std::string formatComparisonAsJson(const Comparison &comparison);

} // namespace hone::cli
