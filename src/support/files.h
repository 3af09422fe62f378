#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace hone {

std::string readFile(const std::filesystem::path &path);

/// Without the byte order mark that some editors put first.
std::string readTextFile(const std::filesystem::path &path);

/// Writes beside `path` and renames, so that a reader sees the old contents or the new, never a part.
/// A device, pipe or symbolic link is written through instead.
void writeFileAtomically(const std::filesystem::path &path, std::string_view contents, unsigned mode = 0666);

/// Its size and date, which change with a program's version and cost no process to find out.
std::string fingerprint(const std::filesystem::path &path);

/// A private folder that is removed, with its contents, on destruction.
class TemporaryFolder {
public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder &) = delete;
  TemporaryFolder &operator=(const TemporaryFolder &) = delete;

  const std::filesystem::path &path() const { return path_; }

private:
  std::filesystem::path path_;
};

/// A file with no name on disk, so that nothing is left behind even if the process is killed.
class MemoryFile {
public:
  explicit MemoryFile(std::string_view contents = {});
  ~MemoryFile();
  MemoryFile(const MemoryFile &) = delete;
  MemoryFile &operator=(const MemoryFile &) = delete;

  int descriptor() const { return descriptor_; }
  /// Valid here and in a child that inherits the descriptor.
  std::string path() const;
  std::string read() const;

private:
  int descriptor_;
};

} // namespace hone
