#include "emulator/api/core/copying.h"

#include "emulator/api/core/address_space.h"
#include "emulator/api/core/registry.h"
#include "support/log.h"

#include <cstring>

namespace hone::emulator {
namespace {

/// From the box's first byte to its last; SIZE_MAX if that overflows.
size_t spanOf(const Box &box, const cudaExtent &extent) {
  const auto bytes = static_cast<unsigned __int128>(extent.height - 1) * box.rowPitch +
                     static_cast<unsigned __int128>(extent.depth - 1) * box.slicePitch + extent.width;
  return bytes < SIZE_MAX ? bytes : SIZE_MAX;
}

/// Only mappings of virtual memory join up. Graph memory can be named before it is there.
bool isAllocated(const Box &box, const cudaExtent &extent, bool mustBeThere) {
  const std::byte *next = box.start;
  for (size_t left = spanOf(box, extent);;) {
    const Region *region = addressSpace().find(next);
    if (!region ||
        (!region->owner && region->access.none() && (mustBeThere || region->kind == Region::Kind::Mapped)))
      return false;
    if (region->contains(next, left))
      return true;
    if (region->kind != Region::Kind::Mapped)
      return false;
    left -= region->start + region->size - next;
    next = region->start + region->size;
  }
}

/// What device code has allocated is not for the host's calls.
bool isInDeviceHeap(const void *pointer) {
  return std::ranges::any_of(Context::all(), [&](const Context *context) {
    return context->heapInUse() && context->memory.find(pointer);
  });
}

Box checked(Box box, const cudaExtent &extent, bool mustBeAllocated) {
  if (isEmpty(extent))
    return box;
  require(extent.width <= box.rowPitch, cudaErrorInvalidPitchValue);
  box.isPageable = !addressSpace().find(box.start);
  require(box.isPageable ? box.start && !mustBeAllocated && !isInDeviceHeap(box.start)
                         : isAllocated(box, extent, false));
  return box;
}

bool isThere(const Box &box, const cudaExtent &extent) {
  return box.isPageable || isEmpty(extent) || isAllocated(box, extent, true);
}

void requireStillThere(const Box &box, const cudaExtent &extent) {
  if (isThere(box, extent))
    return;
  printNote(
      fmt::format("a copy or fill reaches {}, which is not allocated when it runs", fmt::ptr(box.start)));
  throw ApiError{cudaErrorIllegalAddress};
}

bool isOnHost(const Box &box) {
  const Region *region = addressSpace().find(box.start);
  return !region || region->isOnHost() || region->isManaged();
}

/// The memory whose check of uninitialised reads covers the box.
const DeviceMemory *trackerOf(const Box &box) {
  const Region *region = box.isPageable ? nullptr : addressSpace().find(box.start);
  return region && region->isInOwner ? &region->owner->memory : nullptr;
}

void forEachRow(const cudaExtent &extent, const auto &action) {
  if (isEmpty(extent))
    return;
  for (size_t z = 0; z < extent.depth; ++z)
    for (size_t y = 0; y < extent.height; ++y)
      action(y, z);
}

void stageSource(CopyWork &copy) {
  const cudaExtent &extent = copy.extent;
  copy.staged = std::make_shared<std::vector<std::byte>>(extent.width * extent.height * extent.depth);
  Box staged({copy.staged->data(), extent.width, extent.width, extent.height}, {});
  staged.isPageable = true;
  forEachRow(extent,
             [&](size_t y, size_t z) { std::memcpy(staged.row(y, z), copy.from.row(y, z), extent.width); });
  copy.from = staged;
}

Stream &streamFor(Context &context, Timing timing) {
  Stream &stream = Stream::at(context, timing.value_or(nullptr));
  if (!timing)
    stream.requireNotCapturing();
  return stream;
}

std::byte *placeInSymbol(Context &context, const void *symbol, size_t size, size_t offset,
                         cudaMemcpyKind kind, cudaMemcpyKind hostKind) {
  const std::span<std::byte> storage = Registry::instance().variable(context, symbol);
  require(offset <= storage.size() && size <= storage.size() - offset);
  require(kind == hostKind || kind == cudaMemcpyDeviceToDevice || kind == cudaMemcpyDefault,
          cudaErrorInvalidMemcpyDirection);
  return storage.data() + offset;
}

} // namespace

CopyWork copyOf(Box to, Box from, const cudaExtent &extent, cudaMemcpyKind kind) {
  require(static_cast<unsigned>(kind) <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
  const auto pitched = [&](const Box &box) {
    const size_t rowsInSlice = box.slicePitch != 0 ? box.slicePitch / box.rowPitch : extent.height;
    return cudaPitchedPtr{box.start, box.rowPitch, extent.width, rowsInSlice};
  };
  return {checked(to, extent, kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice),
          checked(from, extent, kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice),
          extent,
          {.srcPtr = pitched(from), .dstPtr = pitched(to), .extent = extent, .kind = kind},
          nullptr};
}

CopyWork copyOf(void *to, const void *from, size_t size, cudaMemcpyKind kind) {
  return copyOf({to, size}, {from, size}, {size, 1, 1}, kind);
}

CopyWork copyOf(const cudaMemcpy3DParms &parameters) {
  const auto &[fromArray, fromPosition, from, toArray, toPosition, to, texels, kind] = parameters;
  require(!fromArray != !from.ptr && !toArray != !to.ptr);
  const auto texelBytesOf = [](cudaArray_t array) { return objects().arrays.at(array).image.texelBytes(); };
  const size_t texelBytes = fromArray ? texelBytesOf(fromArray) : toArray ? texelBytesOf(toArray) : 1;
  require(!toArray || texelBytesOf(toArray) == texelBytes);
  const cudaExtent extent{texels.width * texelBytes, texels.height, texels.depth};
  const auto side = [&](cudaArray_t array, cudaPitchedPtr pointer, const cudaPos &at) {
    if (array)
      return boxIn(array, {at.x * texelBytes, at.y, at.z}, extent);
    // A single row needs no pitch, nor a single slice a height.
    if (pointer.pitch == 0 && extent.height == 1 && extent.depth == 1)
      pointer.pitch = extent.width;
    require(extent.depth <= 1 || at.y + extent.height <= pointer.ysize);
    return Box(pointer, at);
  };
  CopyWork copy = copyOf(side(toArray, to, toPosition), side(fromArray, from, fromPosition), extent, kind);
  copy.parameters = parameters;
  return copy;
}

CopyWork copyToSymbol(Context &context, const void *symbol, const void *from, size_t size, size_t offset,
                      cudaMemcpyKind kind) {
  return copyOf(placeInSymbol(context, symbol, size, offset, kind, cudaMemcpyHostToDevice), from, size, kind);
}

CopyWork copyFromSymbol(Context &context, void *to, const void *symbol, size_t size, size_t offset,
                        cudaMemcpyKind kind) {
  return copyOf(to, placeInSymbol(context, symbol, size, offset, kind, cudaMemcpyDeviceToHost), size, kind);
}

Box boxIn(cudaArray_const_t array, const cudaPos &position, const cudaExtent &extent) {
  const Image &image = objects().arrays.at(array).image;
  const auto fits = [](size_t first, size_t count, size_t size) {
    return first <= size && count <= size - first;
  };
  require(fits(position.x, extent.width, image.rowBytes()) &&
          fits(position.y, extent.height, image.size[1]) && fits(position.z, extent.depth, image.size[2]));
  return {{image.start, image.rowPitch, image.rowBytes(), image.size[1]}, position};
}

FillWork fillOf(Box to, const cudaExtent &extent, unsigned value, unsigned elementBytes) {
  require(elementBytes == 1 || elementBytes == 2 || elementBytes == 4);
  require(reinterpret_cast<uintptr_t>(to.start) % elementBytes == 0 && to.rowPitch % elementBytes == 0);
  require(isEmpty(extent) || extent.width <= to.rowPitch);
  return {checked(to, extent, true), extent, value, elementBytes};
}

FillWork fillOf(const cudaMemsetParams &parameters) {
  const auto &[start, pitch, value, elementBytes, width, height] = parameters;
  size_t rowBytes = 0;
  require(!__builtin_mul_overflow(width, elementBytes, &rowBytes));
  return fillOf({start, height == 1 ? rowBytes : pitch}, {rowBytes, height, 1}, value, elementBytes);
}

void submit(Context &context, CopyWork copy, Timing timing) {
  Stream &stream = streamFor(context, timing);
  if (isEmpty(copy.extent))
    return;
  const bool isQueued = !stream.predecessors().empty();
  if (!stream.capture && !isQueued)
    require(isThere(copy.to, copy.extent) && isThere(copy.from, copy.extent));
  const bool waits = copy.to.isPageable || (!timing && (isOnHost(copy.to) || isOnHost(copy.from)));
  if (!stream.capture && isQueued && !waits && copy.from.isPageable)
    stageSource(copy);
  stream.submit(std::move(copy), waits);
}

void submit(Context &context, const FillWork &fill, Timing timing) {
  Stream &stream = streamFor(context, timing);
  if (isEmpty(fill.extent))
    return;
  require(stream.capture || !stream.predecessors().empty() || isThere(fill.to, fill.extent));
  stream.submit(fill, !timing && isOnHost(fill.to));
}

void submitBetween(Context &context, const ContextHandle &to, const ContextHandle &from, CopyWork copy,
                   Timing timing) {
  const auto order = [&](Context *earlier, Context *later) {
    if (timing || !earlier || !later)
      return;
    Stream &waiting = Stream::at(*later, cudaStreamLegacy);
    Operations predecessors = waiting.predecessors();
    std::ranges::copy(Stream::at(*earlier, cudaStreamLegacy).predecessors(),
                      std::back_inserter(predecessors));
    waiting.append(scheduler().add(*later, nullptr, predecessors));
    scheduler().runSubmitted();
  };
  for (const ContextHandle *side : {&to, &from})
    order(side->live.get(), &context);
  submit(context, std::move(copy), timing);
  for (const ContextHandle *side : {&to, &from})
    order(&context, side->live.get());
}

void perform(const CopyWork &copy) {
  requireStillThere(copy.to, copy.extent);
  requireStillThere(copy.from, copy.extent);
  const DeviceMemory *tracker = trackerOf(copy.to);
  forEachRow(copy.extent, [&](size_t y, size_t z) {
    std::memmove(copy.to.row(y, z), copy.from.row(y, z), copy.extent.width);
    if (tracker)
      tracker->noteCopy(copy.to.row(y, z), copy.from.row(y, z), copy.extent.width);
  });
}

void perform(const FillWork &fill) {
  requireStillThere(fill.to, fill.extent);
  const DeviceMemory *tracker = trackerOf(fill.to);
  forEachRow(fill.extent, [&](size_t y, size_t z) {
    std::byte *row = fill.to.row(y, z);
    const size_t count = fill.extent.width / fill.elementBytes;
    if (fill.elementBytes == 1)
      std::memset(row, static_cast<int>(fill.value), count);
    else if (fill.elementBytes == 2)
      std::fill_n(reinterpret_cast<uint16_t *>(row), count, fill.value);
    else
      std::fill_n(reinterpret_cast<uint32_t *>(row), count, fill.value);
    if (tracker)
      tracker->noteWrite(row, fill.extent.width);
  });
}

} // namespace hone::emulator
