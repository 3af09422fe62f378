#pragma once

#include "cli/project_files.h"

namespace hone::cli {

/// A copy of a project's files, in which a build writes nothing to the originals. Each file lies at its
/// absolute path under `root`, and every link leads to a place in the copy.
class ProjectCopy {
public:
  ProjectCopy(const std::filesystem::path &project, std::filesystem::path root);

  /// Compiled files become older than any source, so that build systems make them again.
  void make(const ProjectFiles &files) const;

  /// Where an absolute path of the original lies in the copy.
  std::filesystem::path placeOf(const std::filesystem::path &original) const {
    return root_ / original.relative_path();
  }

  /// `text`, with the copy's path for each absolute path into the project.
  std::string redirect(std::string text) const;

  /// Whether a compiled file is still the one that was copied.
  static bool isStale(const std::filesystem::path &file);

private:
  void copyFile(const std::filesystem::path &file, ProjectFiles::Kind kind) const;

  std::filesystem::path project_, root_;
  /// The project's path, and the shell's for it, which may lead through links.
  std::vector<std::string> names_;
};

} // namespace hone::cli
