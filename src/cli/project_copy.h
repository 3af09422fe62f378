#pragma once

#include <filesystem>
#include <set>
#include <string>

namespace hone::cli {

/// Copies a project so that its build starts afresh, and writes nothing to the original:
///
/// - What its files name as ../NAME is copied too, to the same relative place.
/// - Compiled files become older than any source, so that build systems make them again.
/// - The files that CMake, Meson and xmake have generated are left out, as they name the original's folders.
class ProjectCopy {
public:
  /// Each file goes to its absolute path under `root`. `command` is searched for ../NAME as the files are.
  ProjectCopy(std::filesystem::path project, std::filesystem::path root, std::string_view command);

  /// Where an absolute path of the original lies in the copy.
  std::filesystem::path placeOf(const std::filesystem::path &original) const {
    return root_ / original.relative_path();
  }

  /// `text`, with the copy's path for each absolute path into the project.
  std::string redirect(std::string text) const;

  bool leftOutGeneratedFiles() const { return leftOutGeneratedFiles_; }

  /// Whether a compiled file is still the one that was copied.
  static bool isStale(const std::filesystem::path &file);

private:
  bool isCopied(const std::filesystem::path &original) const;
  void copyTree(const std::filesystem::path &folder);
  void copyFile(const std::filesystem::path &file);
  void copyLink(const std::filesystem::path &link) const;
  void noteNeighbours(std::string_view text, const std::filesystem::path &folder);

  std::filesystem::path project_, root_;
  std::set<std::filesystem::path> copied_, wanted_, links_;
  bool leftOutGeneratedFiles_ = false;
};

} // namespace hone::cli
