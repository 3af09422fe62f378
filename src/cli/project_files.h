#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace hone::cli {

/// What a copy of a project must hold for its build to start afresh: the project's folder, what its links
/// lead to, and what its files name as ../NAME. The files that CMake, Meson and xmake have generated are left
/// out, so that the build is configured again.
struct ProjectFiles {
  enum class Kind : uint8_t {
    Folder,
    Text,
    /// An object, library or program.
    Compiled,
    Data,
    Link,
    /// The target of a dangling link, which a build may create.
    Missing,
    /// A file or folder that a build cannot or will not write, and that is therefore not copied.
    Shared,
  };
  struct Entry {
    Kind kind;
    /// Of a link.
    std::filesystem::path target{};
  };

  /// No path leads through a link or a shared folder.
  std::map<std::filesystem::path, Entry> entries;
  uintmax_t bytes = 0;
  bool leftOutGeneratedFiles = false;
};

/// `command` is searched for ../NAME as the files are. `shared` is what the user has given to --share. Throws
/// if a folder outside the project holds too much to copy unasked.
ProjectFiles findProjectFiles(const std::filesystem::path &project, std::string_view command,
                              const std::vector<std::string> &shared, const std::filesystem::path &scratch);

} // namespace hone::cli
