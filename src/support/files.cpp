#include "support/files.h"

#include "support/error.h"
#include "support/text.h"

#include <array>
#include <cerrno>
#include <cstring>
#include <fcntl.h>
#include <random>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace hone {
namespace fs = std::filesystem;
namespace {

bool writeAll(int descriptor, std::string_view contents) {
  while (!contents.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(descriptor, contents.data(), contents.size()));
    if (count < 0)
      return false;
    contents.remove_prefix(count);
  }
  return true;
}

bool writeTo(const fs::path &path, std::string_view contents, int flags, unsigned mode) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | flags, mode);
  if (descriptor < 0)
    return false;
  const bool written = writeAll(descriptor, contents);
  return close(descriptor) == 0 && written;
}

} // namespace

std::string readFile(const fs::path &path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  std::string contents;
  std::array<char, 16384> buffer;
  ssize_t count = -1;
  if (descriptor >= 0)
    while ((count = TEMP_FAILURE_RETRY(read(descriptor, buffer.data(), buffer.size()))) > 0)
      contents.append(buffer.data(), count);
  const int cause = errno;
  if (descriptor >= 0)
    close(descriptor);
  if (count < 0)
    fail("cannot read {}: {}", path.string(), std::strerror(cause));
  return contents;
}

std::string readTextFile(const fs::path &path) {
  std::string text = readFile(path);
  text.erase(0, text.starts_with(byteOrderMark) ? byteOrderMark.size() : 0);
  return text;
}

void writeFileAtomically(const fs::path &path, std::string_view contents, unsigned mode) {
  std::error_code ignored;
  const fs::file_status status = fs::symlink_status(path, ignored);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    if (!writeTo(path, contents, O_TRUNC, mode))
      fail("cannot write {}: {}", path.string(), std::strerror(errno));
    return;
  }
  const std::string draft = fmt::format("{}.{:08x}.tmp", path.string(), std::random_device()());
  if (writeTo(draft, contents, O_EXCL, mode) && rename(draft.c_str(), path.c_str()) == 0)
    return;
  const int cause = errno;
  unlink(draft.c_str());
  fail("cannot write {}: {}", path.string(), std::strerror(cause));
}

std::string fingerprint(const std::filesystem::path &path) {
  struct stat status{};
  stat(path.c_str(), &status);
  return fmt::format("{}:{}.{}", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

TemporaryFolder::TemporaryFolder() {
  std::string name = fs::temp_directory_path() / "hone-XXXXXX";
  if (!mkdtemp(name.data()))
    fail("cannot create {}: {}; set TMPDIR to a writable folder", name, std::strerror(errno));
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

MemoryFile::MemoryFile(std::string_view contents) {
  // Kept above the standard streams, which the program may have closed.
  const int created = memfd_create("hone", MFD_CLOEXEC);
  descriptor_ = fcntl(created, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(created);
  if (descriptor_ < 0 || !writeAll(descriptor_, contents) || lseek(descriptor_, 0, SEEK_SET) != 0) {
    const int cause = errno;
    close(descriptor_);
    fail("cannot create a file in memory: {}", std::strerror(cause));
  }
}

MemoryFile::~MemoryFile() { close(descriptor_); }

std::string MemoryFile::path() const { return fmt::format("/proc/self/fd/{}", descriptor_); }

std::string MemoryFile::read() const { return readFile(path()); }

} // namespace hone
