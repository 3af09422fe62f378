#pragma once

#include <map>
#include <string>

namespace clang {
class Diagnostic;
class PreprocessorOptions;
} // namespace clang

namespace hone::dialect {

/// Some of what nvcc accepts Clang takes only after a small edit that cannot change the meaning. The edits
/// are found from Clang's errors and made in memory, and the source is parsed again. Lines keep their
/// numbers.
class SourceRepairs {
public:
  /// Notes the edit that cures this error, if there is one.
  void consider(const clang::Diagnostic &error);
  /// Whether errors of this kind are ever cured.
  static bool mayCure(unsigned diagnosticId);
  /// Makes the noted edits. Returns whether there were any, so that parsing again can help.
  bool apply();
  /// Has Clang read the edited files in place of those on disk.
  void substitute(clang::PreprocessorOptions &options) const;

  struct Edit {
    size_t length;
    std::string replacement;
  };
  /// By offset.
  using Edits = std::map<size_t, Edit>;

private:
  struct File {
    std::string text;
    Edits pending;
  };
  std::map<std::string, File> files_;
};

} // namespace hone::dialect
