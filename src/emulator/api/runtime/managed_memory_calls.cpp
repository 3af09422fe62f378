// Advice on where managed memory should be. It is always where all sides can reach it, so advice is only
// checked and remembered.

#include "emulator/api/core/address_space.h"
#include "emulator/api/core/call.h"

#include <ranges>
#include <unistd.h>

using namespace hone::emulator;

namespace {

Region &managedRegionAt(const void *pointer, size_t size) {
  Region *region = addressSpace().find(pointer);
  require(region && region->isManaged() && region->contains(pointer, size));
  return *region;
}

/// The advice for the pages that the range touches.
auto adviceFor(const void *pointer, size_t size) {
  require(size != 0);
  Region &region = managedRegionAt(pointer, size);
  const size_t pageBytes = getpagesize(), offset = static_cast<const std::byte *>(pointer) - region.start;
  region.advice.try_emplace(0);
  const auto splitAt = [&](size_t page) {
    return region.advice
        .try_emplace(page * pageBytes, std::prev(region.advice.upper_bound(page * pageBytes))->second)
        .first;
  };
  const auto first = splitAt(offset / pageBytes);
  return std::ranges::subrange(first, splitAt((offset + size - 1) / pageBytes + 1)) | std::views::values;
}

cudaMemLocation checked(const cudaMemLocation &location) {
  require(location.type >= cudaMemLocationTypeDevice && location.type <= cudaMemLocationTypeHostNumaCurrent);
  if (location.type == cudaMemLocationTypeDevice)
    requireDevice(location.id);
  return location.type == cudaMemLocationTypeHostNumaCurrent ? cudaMemLocation{cudaMemLocationTypeHostNuma, 0}
                                                             : location;
}

int idOf(const cudaMemLocation &location) {
  return location.type == cudaMemLocationTypeDevice    ? location.id
         : location.type == cudaMemLocationTypeInvalid ? cudaInvalidDeviceId
                                                       : cudaCpuDeviceId;
}

void follow(Advice &kept, cudaMemoryAdvise advice, const cudaMemLocation &location) {
  switch (advice) {
  case cudaMemAdviseSetReadMostly:
  case cudaMemAdviseUnsetReadMostly:
    kept.readMostly = advice == cudaMemAdviseSetReadMostly;
    return;
  case cudaMemAdviseSetPreferredLocation:
  case cudaMemAdviseUnsetPreferredLocation:
    kept.preferred = advice == cudaMemAdviseSetPreferredLocation ? checked(location) : cudaMemLocation{};
    return;
  case cudaMemAdviseSetAccessedBy:
  case cudaMemAdviseUnsetAccessedBy:
    require(checked(location).type <= cudaMemLocationTypeHost);
    kept.accessedBy[location.type == cudaMemLocationTypeDevice ? location.id : maxDevices] =
        advice == cudaMemAdviseSetAccessedBy;
    return;
  }
  throw ApiError{cudaErrorInvalidValue};
}

/// What holds for all of the range.
Advice commonAdvice(const void *pointer, size_t size) {
  auto pieces = adviceFor(pointer, size);
  Advice common = pieces.front();
  for (const Advice &piece : pieces) {
    common.readMostly &= piece.readMostly;
    common.accessedBy &= piece.accessedBy;
    for (const auto place : {&Advice::preferred, &Advice::lastPrefetch})
      if ((common.*place).type != (piece.*place).type || idOf(common.*place) != idOf(piece.*place))
        common.*place = {};
  }
  return common;
}

int valueOf(const Advice &advice, cudaMemRangeAttribute attribute) {
  switch (attribute) {
  case cudaMemRangeAttributeReadMostly:
    return advice.readMostly;
  case cudaMemRangeAttributePreferredLocation:
    return idOf(advice.preferred);
  case cudaMemRangeAttributePreferredLocationType:
    return advice.preferred.type;
  case cudaMemRangeAttributePreferredLocationId:
    return advice.preferred.id;
  case cudaMemRangeAttributeLastPrefetchLocation:
    return idOf(advice.lastPrefetch);
  case cudaMemRangeAttributeLastPrefetchLocationType:
    return advice.lastPrefetch.type;
  case cudaMemRangeAttributeLastPrefetchLocationId:
    return advice.lastPrefetch.id;
  default:
    throw ApiError{cudaErrorInvalidValue};
  }
}

void describe(const Advice &advice, cudaMemRangeAttribute attribute, void *data, size_t size) {
  require(data && size != 0 && size % sizeof(int) == 0);
  const std::span values(static_cast<int *>(data), size / sizeof(int));
  if (attribute != cudaMemRangeAttributeAccessedBy) {
    require(values.size() == 1);
    values[0] = valueOf(advice, attribute);
    return;
  }
  std::ranges::fill(values, cudaInvalidDeviceId);
  auto next = values.begin();
  for (int device = 0; device <= maxDevices && next != values.end(); ++device)
    if (advice.accessedBy[device])
      *next++ = device == maxDevices ? cudaCpuDeviceId : device;
}

} // namespace

cudaError_t cudaMemAdvise(const void *pointer, size_t size, cudaMemoryAdvise advice,
                          cudaMemLocation location) {
  return runtimeCall([&](Context &) {
    for (Advice &kept : adviceFor(pointer, size))
      follow(kept, advice, location);
  });
}

cudaError_t cudaMemPrefetchAsync(const void *pointer, size_t size, cudaMemLocation location, unsigned flags,
                                 cudaStream_t stream) {
  return runtimeCall([&](Context &context) {
    require(flags == 0);
    Stream::at(context, stream).requireNotCapturing();
    for (Advice &kept : adviceFor(pointer, size))
      kept.lastPrefetch = checked(location);
  });
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void *pointer, size_t size, unsigned flags) {
  return runtimeCall([&](Context &context) {
    const Stream &attached = Stream::at(context, stream);
    attached.requireNotCapturing();
    require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost ||
            (flags == cudaMemAttachSingle && &attached != &Stream::at(context, cudaStreamLegacy)));
    const Region &region = managedRegionAt(pointer, size);
    require(region.start == pointer && (size == 0 || size == region.size));
  });
}

cudaError_t cudaMemRangeGetAttributes(void **data, size_t *sizes, cudaMemRangeAttribute *attributes,
                                      size_t count, const void *pointer, size_t size) {
  return runtimeCall([&](Context &) {
    require(data && sizes && attributes);
    const Advice advice = commonAdvice(pointer, size);
    for (size_t index = 0; index < count; ++index)
      describe(advice, attributes[index], data[index], sizes[index]);
  });
}

cudaError_t cudaMemRangeGetAttribute(void *data, size_t dataSize, cudaMemRangeAttribute attribute,
                                     const void *pointer, size_t size) {
  return cudaMemRangeGetAttributes(&data, &dataSize, &attribute, 1, pointer, size);
}
