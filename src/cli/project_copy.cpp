#include "cli/project_copy.h"

#include "gpu/kernel_origins.h"
#include "support/files.h"
#include "support/log.h"

#include <algorithm>
#include <chrono>
#include <unistd.h>

namespace hone::cli {
namespace fs = std::filesystem;
namespace {

/// 2 January 1980: ninja reads a meaning into zero, and zip files know nothing earlier.
const fs::file_time_type staleTime = std::chrono::file_clock::from_sys(
    std::chrono::sys_seconds(std::chrono::sys_days(std::chrono::year(1980) / std::chrono::January / 2)));

bool isWithin(const fs::path &path, const fs::path &folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

bool isOneOf(const fs::path &name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name.native()) != names.end();
}

bool isGenerated(const fs::path &path) {
  const fs::path name = path.filename(), folder = path.parent_path();
  if (isOneOf(name, {"CMakeCache.txt", "CMakeFiles", "meson-private", ".xmake"}))
    return true;
  return isOneOf(name, {"Makefile", "build.ninja", "cmake_install.cmake", ".ninja_log", ".ninja_deps"}) &&
         (fs::exists(folder / "CMakeFiles") || fs::exists(folder / "meson-private"));
}

bool isPathLetter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) ||
         std::string_view("._-+/").find(letter) != std::string_view::npos;
}

} // namespace

ProjectCopy::ProjectCopy(fs::path project, fs::path root, std::string_view command)
    : project_(std::move(project)), root_(std::move(root)), wanted_{project_} {
  noteNeighbours(command, project_);
  while (!wanted_.empty()) {
    const fs::path next = wanted_.extract(wanted_.begin()).value();
    if (isCopied(next))
      continue;
    if (next != project_)
      log("also copying {}", next.string());
    fs::create_directories(placeOf(next.parent_path()));
    if (fs::is_directory(next))
      copyTree(next);
    else
      copyFile(next);
    copied_.insert(next);
  }
  for (const fs::path &link : links_)
    copyLink(link);
}

std::string ProjectCopy::redirect(std::string text) const {
  const std::string &original = project_.native();
  const std::string copy = placeOf(project_);
  for (size_t at = 0; (at = text.find(original, at)) != std::string::npos;) {
    const char next = text[at + original.size()];
    const bool isWhole = next == '/' || !isPathLetter(next);
    // -I/project has it, and /other/project has not.
    const size_t word = text.find_last_of(" \t\"'=:,", at) + 1;
    if (isWhole && text.find('/', word) == at) {
      text.replace(at, original.size(), copy);
      at += copy.size();
    } else {
      ++at;
    }
  }
  return text;
}

bool ProjectCopy::isStale(const fs::path &file) { return fs::last_write_time(file) == staleTime; }

bool ProjectCopy::isCopied(const fs::path &original) const {
  return std::ranges::any_of(copied_, [&](const fs::path &tree) { return isWithin(original, tree); });
}

void ProjectCopy::copyTree(const fs::path &folder) {
  fs::create_directory(placeOf(folder));
  for (const fs::directory_entry &entry :
       fs::directory_iterator(folder, fs::directory_options::skip_permission_denied)) {
    const fs::path &path = entry.path();
    // TMPDIR may lie in the project.
    if (path.filename() == ".git" || path == root_.parent_path() || copied_.contains(path))
      continue;
    if (isGenerated(path))
      leftOutGeneratedFiles_ = true;
    else if (entry.is_symlink())
      links_.insert(path);
    else if (entry.is_directory())
      copyTree(path);
    else if (entry.is_regular_file() && access(path.c_str(), R_OK) == 0)
      copyFile(path);
  }
}

void ProjectCopy::copyFile(const fs::path &file) {
  constexpr uintmax_t largestSource = 1 << 20;
  const fs::path copy = placeOf(file);
  fs::copy_file(file, copy);
  const bool isCompiled = mayHoldKernels(file);
  fs::last_write_time(copy, isCompiled ? staleTime : fs::last_write_time(file));
  if (!isCompiled && file.extension() != ".md" && fs::file_size(file) <= largestSource)
    noteNeighbours(readFile(file), file.parent_path());
}

void ProjectCopy::copyLink(const fs::path &link) const {
  std::error_code loop;
  const fs::path target = fs::weakly_canonical(link.parent_path() / fs::read_symlink(link), loop);
  if (!loop && !fs::exists(placeOf(link)))
    fs::create_symlink(isCopied(target) ? placeOf(target) : target, placeOf(link));
}

void ProjectCopy::noteNeighbours(std::string_view text, const fs::path &folder) {
  for (size_t at = 0; (at = text.find("../", at)) != text.npos;) {
    const size_t length = std::ranges::find_if_not(text.substr(at), isPathLetter) - text.substr(at).begin();
    const fs::path name = text.substr(at, length);
    at += length;
    // An included Makefile names paths from where make runs.
    std::error_code missing;
    fs::path path = (folder / name).lexically_normal();
    if (!fs::exists(path, missing))
      path = (project_ / name).lexically_normal();
    if (!fs::exists(path, missing) || access(path.c_str(), R_OK) != 0)
      continue;
    // A file's siblings may be named without a path. A folder that holds the project may be a whole disk.
    if (!path.has_filename() || (!fs::is_directory(path) && !isWithin(project_, path.parent_path())))
      path = path.parent_path();
    if (!isWithin(project_, fs::canonical(path)) && !isWithin(path, project_) &&
        (fs::is_directory(path) || fs::is_regular_file(path)))
      wanted_.insert(path);
  }
}

} // namespace hone::cli
