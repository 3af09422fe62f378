#include "emulator/api/core/shared_file.h"

#include "emulator/api/core/api_error.h"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <cstring>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace hone::emulator {
namespace {

/// A file that could shrink would crash those who have mapped it. The seals also tell ours from other files.
constexpr int seals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL;

std::shared_ptr<std::byte> mapped(size_t size, int protection, int flags, int descriptor) {
  void *start = mmap(nullptr, size, protection, flags, descriptor, 0);
  require(start != MAP_FAILED, cudaErrorMemoryAllocation);
  return {static_cast<std::byte *>(start), [size](std::byte *pages) { munmap(pages, size); }};
}

} // namespace

SharedFile::SharedFile(size_t size) {
  const int descriptor = memfd_create("hone-device-memory", MFD_CLOEXEC | MFD_ALLOW_SEALING);
  require(descriptor >= 0, cudaErrorMemoryAllocation);
  if (ftruncate(descriptor, size) == 0)
    fcntl(descriptor, F_ADD_SEALS, seals);
  adopt(descriptor);
}

SharedFile::SharedFile(const Name &name) : isExported(true) {
  const std::string path = fmt::format("/proc/{}/fd/{}", name.process, name.descriptor);
  struct stat status{};
  require(stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && status.st_ino == name.inode &&
              static_cast<uint64_t>(status.st_size) == name.size,
          cudaErrorInvalidResourceHandle);
  adopt(open(path.c_str(), O_RDWR | O_CLOEXEC));
}

SharedFile::~SharedFile() {
  if (name_.process != 0)
    close(name_.descriptor);
}

void SharedFile::adopt(int descriptor) {
  struct stat status{};
  const bool isOurs =
      fstat(descriptor, &status) == 0 && (fcntl(descriptor, F_GET_SEALS) & (seals | INT_MIN)) == seals;
  if (!isOurs && descriptor >= 0)
    close(descriptor);
  require(isOurs);
  name_ = {getpid(), descriptor, status.st_ino, static_cast<uint64_t>(status.st_size)};
}

std::shared_ptr<SharedFile> SharedFile::fromDescriptor(int descriptor) {
  const std::shared_ptr<SharedFile> file(new SharedFile);
  file->adopt(fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
  file->isExported = true;
  return file;
}

std::shared_ptr<SharedFile> SharedFile::replacing(std::span<std::byte> pages) {
  const auto file = std::make_shared<SharedFile>(pages.size());
  const std::shared_ptr<std::byte> copy = file->map();
  // Pages of zeros are skipped, so that untouched memory stays free of cost.
  const size_t pageBytes = getpagesize();
  for (size_t offset = 0; offset < pages.size(); offset += pageBytes)
    if (const auto page = pages.subspan(offset, std::min(pageBytes, pages.size() - offset));
        page[0] != std::byte{} || std::memcmp(page.data(), page.data() + 1, page.size() - 1) != 0)
      std::ranges::copy(page, copy.get() + offset);
  file->mapOver(pages);
  return file;
}

SharedFile::Name SharedFile::exportName() {
  isExported = true;
  return name_;
}

int SharedFile::exportDescriptor() {
  const int copy = fcntl(exportName().descriptor, F_DUPFD_CLOEXEC, 0);
  require(copy >= 0, cudaErrorMemoryAllocation);
  return copy;
}

std::shared_ptr<std::byte> SharedFile::map() const {
  // With a byte to spare, so that no other region starts where this one ends.
  return mapped(size() + 1, PROT_READ | PROT_WRITE, MAP_SHARED, name_.descriptor);
}

void SharedFile::mapOver(std::span<std::byte> pages) const {
  require(mmap(pages.data(), pages.size(), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, name_.descriptor,
               0) != MAP_FAILED,
          cudaErrorMemoryAllocation);
}

std::shared_ptr<std::byte> mapPages(size_t size, bool accessible) {
  return mapped(size, accessible ? PROT_READ | PROT_WRITE : PROT_NONE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
}

void clearPages(std::span<std::byte> pages) {
  require(mmap(pages.data(), pages.size(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED,
               -1, 0) != MAP_FAILED,
          cudaErrorMemoryAllocation);
}

} // namespace hone::emulator
