#pragma once

#include "cli/comparison.h"
#include "cli/progress.h"
#include "cli/project_files.h"
#include "cli/request.h"

#include <set>

namespace hone::cli {

/// The builds of `hone compare --build`: the project in the current folder, built by its own command with
/// each compiler as nvcc. The copies take turns at one path, since programs print theirs, and find libraries
/// by it.
class ProjectBuilds {
public:
  ProjectBuilds(const Request &request, Progress &progress) : request_(request), progress_(progress) {}

  /// Builds with Hone and nvcc, and enters the programs in `contest`. Throws if Hone's build fails, or if
  /// either has not used its compiler.
  void build(Comparison &comparison, measure::Contest &contest);

  /// Notes the launched kernels that a build has not got from its compiler. Throws if that is all of them, or
  /// if the program has used a file that one build has installed over the other's.
  void checkLaunches(Comparison &comparison) const;

private:
  BuildResult buildWith(measure::Build build, measure::Contest &contest);
  /// Puts that build's copy at the path, if it has one yet.
  void enter(measure::Build build);

  const Request &request_;
  Progress &progress_;
  std::filesystem::path scratch_;
  ProjectFiles files_;
  std::filesystem::file_time_type start_;
  measure::Build entered_ = measure::Build::Generic;
  /// The demangled kernels that each build's compiler has compiled.
  std::map<measure::Build, std::set<std::string>> compiled_;
};

} // namespace hone::cli
