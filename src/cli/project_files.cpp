#include "cli/project_files.h"

#include "cli/shell_words.h"
#include "gpu/kernel_origins.h"
#include "support/error.h"
#include "support/files.h"
#include "support/log.h"
#include "support/one_of.h"

#include <algorithm>
#include <set>
#include <unistd.h>

namespace hone::cli {
namespace fs = std::filesystem;
namespace {

using Kind = ProjectFiles::Kind;

constexpr uintmax_t largestText = 1 << 20, mostOutsideBytes = 1 << 30, leastBytesOnDisk = 4096;

bool isWithin(const fs::path &path, const fs::path &folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

bool isGenerated(const fs::path &path) {
  const std::string name = path.filename();
  const fs::path folder = path.parent_path();
  if (isOneOf(name, {"CMakeCache.txt", "CMakeFiles", "meson-private", ".xmake"}))
    return true;
  return isOneOf(name, {"Makefile", "build.ninja", "cmake_install.cmake", ".ninja_log", ".ninja_deps"}) &&
         (fs::exists(folder / "CMakeFiles") || fs::exists(folder / "meson-private"));
}

fs::directory_iterator entriesOf(const fs::path &folder) {
  return {folder, fs::directory_options::skip_permission_denied};
}

/// Whether nothing in it can be written.
bool isReadOnly(const fs::directory_entry &entry) {
  constexpr fs::perms writing = fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write;
  const bool isWritable = access(entry.path().c_str(), W_OK) == 0;
  std::error_code unreachable;
  // Root can write any file, so the mode has to tell its data from its results.
  if (entry.is_regular_file(unreachable))
    return !isWritable || (entry.status().permissions() & writing) == fs::perms::none;
  return !isWritable && !entry.is_symlink(unreachable) &&
         (!entry.is_directory(unreachable) || std::ranges::all_of(entriesOf(entry), isReadOnly));
}

class Finder {
public:
  Finder(fs::path project, const std::vector<std::string> &shared, const fs::path &scratch)
      : project_(std::move(project)), seen_{scratch} { // TMPDIR may lie in the project.
    for (const std::string &name : shared) {
      if (!fs::exists(name))
        fail("cannot share {}: no such file or folder", name);
      if (isWithin(project_, shared_.emplace_back(fs::canonical(name))))
        fail("cannot share {}, as it holds the whole project; name only the data", name);
    }
  }

  ProjectFiles run(std::string_view command) && {
    add(project_);
    noteNeighbours(command, project_);
    while (!wanted_.empty()) {
      const auto next = wanted_.extract(wanted_.begin());
      if (seen_.contains(next.key()))
        continue;
      log("also taking {}, which {}", next.key().string(), next.mapped());
      outside_ = {next.key(), next.mapped()};
      add(next.key());
    }
    dropContentsOfShared();
    return std::move(files_);
  }

private:
  bool isShared(const fs::path &path, fs::file_status status) const {
    if (std::ranges::any_of(shared_, [&](const fs::path &tree) { return isWithin(path, tree); }))
      return true;
    // A small file costs nothing to copy, and a build may make it writable first.
    if (isWithin(path, project_) || (fs::is_regular_file(status) && fs::file_size(path) <= largestText))
      return false;
    const bool isDevice = fs::is_other(status);
    return isDevice || isReadOnly(fs::directory_entry(path));
  }

  void add(const fs::path &path) {
    if (!seen_.insert(path).second)
      return;
    std::error_code missing;
    const fs::file_status status = fs::symlink_status(path, missing);
    if (fs::is_symlink(status)) {
      if (const fs::path target = addLink(path); !target.empty())
        want(target, fmt::format("the link {} leads to", path.lexically_relative(project_).string()));
    } else if (!fs::exists(status)) {
      if (fs::is_directory(path.parent_path(), missing))
        files_.entries[path] = {Kind::Missing};
    } else if (isShared(path, status)) {
      files_.entries[path] = {Kind::Shared};
    } else if (fs::is_directory(status)) {
      addFolder(path);
    } else if (fs::is_regular_file(status) && access(path.c_str(), R_OK) == 0) {
      addFile(path);
    }
  }

  /// Returns its target, which is empty if it leads in a circle.
  fs::path addLink(const fs::path &link) {
    std::error_code circle;
    fs::path target = fs::weakly_canonical(link.parent_path() / fs::read_symlink(link), circle);
    if (circle)
      return {};
    if (target.has_relative_path() && !target.has_filename())
      target = target.parent_path();
    files_.entries[link] = {Kind::Link, target};
    return target;
  }

  void addFolder(const fs::path &folder) {
    files_.entries[folder] = {Kind::Folder};
    for (const fs::path &path : entriesOf(folder))
      if (isGenerated(path))
        files_.leftOutGeneratedFiles = true;
      else if (path.filename() != ".git")
        add(path);
  }

  void addFile(const fs::path &file) {
    const uintmax_t size = fs::file_size(file);
    files_.bytes += size;
    Kind &kind = files_.entries[file].kind = gpu::mayHoldKernels(file) ? Kind::Compiled : Kind::Data;
    if (kind == Kind::Compiled)
      return;
    if (!isWithin(file, project_))
      outside_.bytes += std::max(size, leastBytesOnDisk);
    if (outside_.bytes > mostOutsideBytes)
      fail(
          "{0}, which {1}, holds over {2} GiB that would have to be copied, lest it be overwritten. If it is "
          "only read, add --share={0}",
          outside_.path.string(), outside_.reason, mostOutsideBytes >> 30);
    if (size > largestText || file.extension() == ".md")
      return;
    if (const std::string text = readFile(file); text.find('\0') == std::string::npos) {
      kind = Kind::Text;
      noteNeighbours(text, file.parent_path());
    }
  }

  /// A folder that holds the project may be a whole disk, so the copy has only what else is taken from it.
  void want(const fs::path &path, std::string reason) {
    if (!isWithin(project_, path))
      wanted_.emplace(path, std::move(reason));
  }

  /// Adds the links on the way to an existing path, and returns where it ends.
  fs::path follow(const fs::path &path) {
    fs::path resolved;
    for (const fs::path &part : path) {
      resolved /= part;
      if (fs::is_symlink(resolved))
        resolved = addLink(resolved);
    }
    return resolved;
  }

  void noteNeighbours(std::string_view text, const fs::path &folder) {
    for (size_t at = 0; (at = text.find("../", at)) != text.npos;) {
      const size_t length = std::ranges::find_if_not(text.substr(at), isPathLetter) - text.substr(at).begin();
      const fs::path name = text.substr(at, length);
      at += length;
      // An included Makefile names paths from where make runs.
      std::error_code missing;
      fs::path path = (folder / name).lexically_normal();
      if (!fs::exists(path, missing))
        path = (project_ / name).lexically_normal();
      if (!fs::exists(path, missing) || isWithin(path, project_))
        continue;
      // A file's siblings may be named without a path.
      if (!path.has_filename() || (!fs::is_directory(path) && !isWithin(project_, path.parent_path())))
        path = path.parent_path();
      want(follow(path), fmt::format("the project names as {}", name.string()));
    }
  }

  void dropContentsOfShared() {
    auto &entries = files_.entries;
    for (auto entry = entries.begin(); entry != entries.end(); ++entry)
      while (entry->second.kind == Kind::Shared && std::next(entry) != entries.end() &&
             isWithin(std::next(entry)->first, entry->first))
        entries.erase(std::next(entry));
  }

  fs::path project_;
  std::vector<fs::path> shared_;
  std::set<fs::path> seen_;
  /// Each with the reason.
  std::map<fs::path, std::string> wanted_;
  /// The one of those that is being added.
  struct {
    fs::path path;
    std::string reason;
    uintmax_t bytes = 0;
  } outside_;
  ProjectFiles files_;
};

} // namespace

ProjectFiles findProjectFiles(const fs::path &project, std::string_view command,
                              const std::vector<std::string> &shared, const fs::path &scratch) {
  return Finder(project, shared, scratch).run(command);
}

} // namespace hone::cli
