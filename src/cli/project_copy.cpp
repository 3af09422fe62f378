#include "cli/project_copy.h"

#include "cli/shell_words.h"
#include "support/environment.h"
#include "support/error.h"
#include "support/files.h"

#include <algorithm>
#include <chrono>

namespace hone::cli {
namespace fs = std::filesystem;
namespace {

using Kind = ProjectFiles::Kind;

/// 2 January 1980: ninja reads a meaning into zero, and zip files know nothing earlier.
const fs::file_time_type staleTime = std::chrono::file_clock::from_sys(
    std::chrono::sys_seconds(std::chrono::sys_days(std::chrono::year(1980) / std::chrono::January / 2)));

/// Whether a path can begin after `before`, as in X=/app and -I"/app", but not in ./app or "$PWD"/app.
bool mayPrecedePath(std::string_view before) {
  if (before.ends_with('"') || before.ends_with('\''))
    before.remove_suffix(1);
  const std::string_view word = before.substr(before.find_last_of(" \t\n=:,;&|<>([`!\"'") + 1);
  if (word.empty())
    return true;
  return word.starts_with('-') &&
         std::ranges::all_of(word.substr(1), [](unsigned char letter) { return std::isalpha(letter); });
}

} // namespace

ProjectCopy::ProjectCopy(const fs::path &project, fs::path root)
    : project_(project), root_(std::move(root)), names_{project} {
  const fs::path shells = environmentValue("PWD").value_or("");
  if (std::error_code missing;
      shells.is_absolute() && shells != project && fs::equivalent(shells, project, missing))
    names_.push_back(shells);
}

void ProjectCopy::make(const ProjectFiles &files) const {
  for (const auto &[path, entry] : files.entries) {
    fs::create_directories(placeOf(entry.kind == Kind::Folder ? path : path.parent_path()));
    if (entry.kind == Kind::Link)
      fs::create_symlink(placeOf(entry.target), placeOf(path));
    else if (entry.kind == Kind::Shared)
      fs::create_symlink(path, placeOf(path));
    else if (entry.kind != Kind::Folder && entry.kind != Kind::Missing)
      copyFile(path, entry.kind);
  }
}

void ProjectCopy::copyFile(const fs::path &file, Kind kind) const {
  const fs::path copy = placeOf(file);
  // In a file, a name as short as "/src" is more often the end of another path.
  if (kind == Kind::Text && project_.parent_path().has_relative_path())
    writeFileAtomically(copy, redirect(readFile(file)),
                        static_cast<unsigned>(fs::status(file).permissions()));
  else
    fs::copy_file(file, copy);
  fs::last_write_time(copy, kind == Kind::Compiled ? staleTime : fs::last_write_time(file));
}

std::string ProjectCopy::redirect(std::string text) const {
  const std::string copy = placeOf(project_);
  for (const std::string &name : names_)
    for (size_t at = 0; (at = text.find(name, at)) != std::string::npos; ++at) {
      const char next = text[at + name.size()];
      if ((next != '/' && isPathLetter(next)) || !mayPrecedePath(std::string_view(text).substr(0, at)))
        continue;
      // `rm -r /project/build` must not become `rm -r /my files/project/build`.
      if (needsQuotes(root_.native()) || (needsQuotes(copy) && !needsQuotes(name)))
        fail("{} cannot stand for {} in commands, as it would need quotes; {}", copy, name,
             needsQuotes(root_.native()) ? "set TMPDIR to a plainer path"
                                         : "name the folder by a relative path");
      text.replace(at, name.size(), copy);
      at += copy.size() - 1;
    }
  return text;
}

bool ProjectCopy::isStale(const fs::path &file) { return fs::last_write_time(file) == staleTime; }

} // namespace hone::cli
