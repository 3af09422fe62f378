#pragma once

#include <map>
#include <set>
#include <string>

namespace clang {
class Diagnostic;
class PreprocessorOptions;
} // namespace clang

namespace hone::dialect {

/// Some of what nvcc accepts Clang takes only after a small edit. The hooks attach such edits to Clang's
/// errors; they are made in memory, and the source is parsed again.
class SourceRepairs {
public:
  enum class Change { None, SameMeaning, OtherBranch };

  /// Notes the edits that fix this error, if there are any.
  void consider(const clang::Diagnostic &error);
  /// Makes the noted edits, after which parsing again can help.
  Change apply();
  /// Has Clang read the edited files in place of those on disk.
  void substitute(clang::PreprocessorOptions &options) const;

private:
  struct Edit {
    size_t offset, length;
    std::string replacement;
    auto operator<=>(const Edit &) const = default;
  };
  struct File {
    std::string text;
    /// The edits that are still to be made. It is a set, as a template or a macro draws the same edit at each
    /// use.
    std::set<Edit> pending;
  };
  std::map<std::string, File> files_;
  Change pending_ = Change::None;
};

} // namespace hone::dialect
