#include "tune/spec/buffer.h"

#include "support/error.h"

#include <cstring>
#include <sys/mman.h>
#include <unistd.h>

namespace hone::tune {

Buffer::Buffer(size_t size) : size_(size) {
  if (ftruncate(file_->descriptor(), static_cast<off_t>(size)) != 0)
    fail("cannot make a buffer of {} bytes: {}", size, std::strerror(errno));
}

Buffer::View Buffer::original() const { return map(MAP_SHARED); }

Buffer::View Buffer::copy() const { return map(MAP_PRIVATE); }

Buffer::View Buffer::map(int flags) const {
  void *start = mmap(nullptr, size_, PROT_READ | PROT_WRITE, flags, file_->descriptor(), 0);
  if (start == MAP_FAILED)
    fail("cannot map a buffer of {} bytes: {}", size_, std::strerror(errno));
  return {{static_cast<std::byte *>(start), size_}, {start, [size = size_](void *at) { munmap(at, size); }}};
}

} // namespace hone::tune
