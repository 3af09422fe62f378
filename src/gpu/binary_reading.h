#pragma once

#include "support/error.h"

#include <cstring>
#include <string_view>

namespace hone::gpu {

/// Part of a binary image, whose own sizes and offsets cannot be trusted.
inline std::string_view sliceOf(std::string_view image, uint64_t offset, uint64_t size) {
  if (offset > image.size() || size > image.size() - offset)
    fail("the device code is damaged: a part of it lies past its end");
  return image.substr(offset, size);
}

template <class Record> Record recordAt(std::string_view image, uint64_t offset) {
  const std::string_view bytes = sliceOf(image, offset, sizeof(Record));
  Record record;
  std::memcpy(&record, bytes.data(), bytes.size());
  return record;
}

} // namespace hone::gpu
