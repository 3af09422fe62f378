// The runtime's calls that copy or fill memory. All are boxes of rows, of which a plain range is the
// simplest.

#include "emulator/api/call.h"
#include "emulator/api/registry.h"

#include <cstring>

using namespace hone::emulator;

namespace {

/// One side of a copy.
struct Box {
  std::byte *start;
  size_t rowPitch;
  size_t slicePitch = 0;

  Box(const void *start, size_t rowPitch)
      : start(static_cast<std::byte *>(const_cast<void *>(start))), rowPitch(rowPitch) {}
  Box(const cudaPitchedPtr &pointer, const cudaPos &position) : Box(pointer.ptr, pointer.pitch) {
    slicePitch = pointer.pitch * pointer.ysize;
    start = row(position.y, position.z) + position.x;
  }

  std::byte *row(size_t y, size_t z) const { return start + y * rowPitch + z * slicePitch; }

  /// Memory that no allocation holds is the host's own, whose bounds are not known.
  void check(const Context &context, const cudaExtent &extent, bool mustBeAllocated) const {
    require(extent.width <= rowPitch, cudaErrorInvalidPitchValue);
    const Allocation *allocation = context.memory.find(start);
    require(allocation ? allocation->contains(reinterpret_cast<uint64_t>(start),
                                              row(extent.height - 1, extent.depth - 1) - start + extent.width)
                       : start && !mustBeAllocated);
  }
};

/// Synchronous calls use the default stream, and cannot be captured.
using Timing = std::optional<cudaStream_t>;
constexpr Timing synchronous;

/// Checks again when the work is done, as a graph may outlive its memory.
void submitRows(Context &context, const cudaExtent &extent, Timing timing, auto check, auto action) {
  if (!timing) {
    context.streams.requireNotCapturing(nullptr);
    context.flushPrinted();
  }
  if (extent.width == 0 || extent.height == 0 || extent.depth == 0)
    return;
  check();
  context.streams.submit(timing.value_or(nullptr), [=] {
    check();
    for (size_t z = 0; z < extent.depth; ++z)
      for (size_t y = 0; y < extent.height; ++y)
        action(y, z);
  });
}

void copy(Context &context, Box to, Box from, cudaExtent extent, cudaMemcpyKind kind, Timing timing) {
  require(kind <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
  const auto check = [=, &context] {
    to.check(context, extent, kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice);
    from.check(context, extent, kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice);
  };
  submitRows(context, extent, timing, check,
             [=](size_t y, size_t z) { std::memmove(to.row(y, z), from.row(y, z), extent.width); });
}

cudaError_t copy(Box to, Box from, cudaExtent extent, cudaMemcpyKind kind, Timing timing) {
  return runtimeCall([&](Context &context) { copy(context, to, from, extent, kind, timing); });
}

cudaError_t fill(Box to, int value, cudaExtent extent, Timing timing) {
  return runtimeCall([&](Context &context) {
    submitRows(
        context, extent, timing, [=, &context] { to.check(context, extent, true); },
        [=](size_t y, size_t z) { std::memset(to.row(y, z), value, extent.width); });
  });
}

/// `position` and `extent` count bytes along a row.
Box boxIn(const Image &image, const cudaPos &position, const cudaExtent &extent) {
  const auto fits = [](size_t first, size_t count, size_t size) {
    return first <= size && count <= size - first;
  };
  require(fits(position.x, extent.width, image.rowBytes()) &&
          fits(position.y, extent.height, image.size[1]) && fits(position.z, extent.depth, image.size[2]));
  return {{image.start, image.rowPitch, image.rowBytes(), image.size[1]}, position};
}

/// Where an array takes part, its position and the extent count texels.
cudaError_t copyBox(const cudaMemcpy3DParms *box, Timing timing) {
  return runtimeCall([&](Context &context) {
    require(box && !(box->srcArray && box->srcPtr.ptr) && !(box->dstArray && box->dstPtr.ptr));
    cudaExtent extent = box->extent;
    const cudaArray *anyArray = box->srcArray ? box->srcArray : box->dstArray;
    const size_t texelBytes = anyArray ? context.arrays.at(anyArray).image.texelBytes() : 1;
    extent.width *= texelBytes;
    const auto side = [&](cudaArray_t array, const cudaPitchedPtr &pointer, const cudaPos &at) {
      return array ? boxIn(context.arrays.at(array).image, {at.x * texelBytes, at.y, at.z}, extent)
                   : Box(pointer, at);
    };
    copy(context, side(box->dstArray, box->dstPtr, box->dstPos),
         side(box->srcArray, box->srcPtr, box->srcPos), extent, box->kind, timing);
  });
}

/// One side of a two-dimensional copy: a place in an array, or else plain memory.
struct Plane {
  cudaArray_const_t array = nullptr;
  size_t byte = 0, row = 0;
  const void *memory = nullptr;
  size_t pitch = 0;

  static Plane at(const void *memory, size_t pitch) { return {.memory = memory, .pitch = pitch}; }
};

cudaError_t copyPlane(Plane to, Plane from, size_t width, size_t height, cudaMemcpyKind kind, Timing timing) {
  return runtimeCall([&](Context &context) {
    const cudaExtent extent{width, height, 1};
    const auto side = [&](const Plane &plane) {
      return plane.memory ? Box(plane.memory, plane.pitch)
                          : boxIn(context.arrays.at(plane.array).image, {plane.byte, plane.row, 0}, extent);
    };
    copy(context, side(to), side(from), extent, kind, timing);
  });
}

/// The older calls, whose range runs on from one row of an array to the next.
cudaError_t copyRun(Plane to, Plane from, size_t size, cudaMemcpyKind kind, Timing timing) {
  return runtimeCall([&](Context &context) {
    const auto side = [&](const Plane &plane) {
      if (plane.memory)
        return Box(plane.memory, size);
      const Image &image = context.arrays.at(plane.array).image;
      return Box(boxIn(image, {plane.byte, plane.row, 0}, {1, 1, 1}).start, size);
    };
    copy(context, side(to), side(from), {size, 1, 1}, kind, timing);
  });
}

/// `hostKind` is the direction that the copy has if `other` is the host's.
cudaError_t copySymbol(const void *symbol, size_t offset, const void *other, size_t size, cudaMemcpyKind kind,
                       cudaMemcpyKind hostKind, Timing timing) {
  return runtimeCall([&](Context &context) {
    const std::span<std::byte> storage = Registry::instance().variable(context, symbol);
    require(offset <= storage.size() && size <= storage.size() - offset);
    require(kind == hostKind || kind == cudaMemcpyDeviceToDevice || kind == cudaMemcpyDefault,
            cudaErrorInvalidMemcpyDirection);
    Box to(storage.data() + offset, size), from(other, size);
    if (hostKind == cudaMemcpyDeviceToHost)
      std::swap(to, from);
    copy(context, to, from, {size, 1, 1}, kind, timing);
  });
}

} // namespace

cudaError_t cudaMemcpy(void *to, const void *from, size_t size, cudaMemcpyKind kind) {
  return copy({to, size}, {from, size}, {size, 1, 1}, kind, synchronous);
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return copy({to, size}, {from, size}, {size, 1, 1}, kind, stream);
}

cudaError_t cudaMemcpy2D(void *to, size_t toPitch, const void *from, size_t fromPitch, size_t width,
                         size_t height, cudaMemcpyKind kind) {
  return copy({to, toPitch}, {from, fromPitch}, {width, height, 1}, kind, synchronous);
}

cudaError_t cudaMemcpy2DAsync(void *to, size_t toPitch, const void *from, size_t fromPitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return copy({to, toPitch}, {from, fromPitch}, {width, height, 1}, kind, stream);
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms *box) { return copyBox(box, synchronous); }
cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms *box, cudaStream_t stream) {
  return copyBox(box, stream);
}

cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *from, size_t size, size_t offset,
                               cudaMemcpyKind kind) {
  return copySymbol(symbol, offset, from, size, kind, cudaMemcpyHostToDevice, synchronous);
}

cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, const void *from, size_t size, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
  return copySymbol(symbol, offset, from, size, kind, cudaMemcpyHostToDevice, stream);
}

cudaError_t cudaMemcpyFromSymbol(void *to, const void *symbol, size_t size, size_t offset,
                                 cudaMemcpyKind kind) {
  return copySymbol(symbol, offset, to, size, kind, cudaMemcpyDeviceToHost, synchronous);
}

cudaError_t cudaMemcpyFromSymbolAsync(void *to, const void *symbol, size_t size, size_t offset,
                                      cudaMemcpyKind kind, cudaStream_t stream) {
  return copySymbol(symbol, offset, to, size, kind, cudaMemcpyDeviceToHost, stream);
}

cudaError_t cudaMemset(void *to, int value, size_t size) {
  return fill({to, size}, value, {size, 1, 1}, synchronous);
}

cudaError_t cudaMemsetAsync(void *to, int value, size_t size, cudaStream_t stream) {
  return fill({to, size}, value, {size, 1, 1}, stream);
}

cudaError_t cudaMemset2D(void *to, size_t pitch, int value, size_t width, size_t height) {
  return fill({to, pitch}, value, {width, height, 1}, synchronous);
}

cudaError_t cudaMemset2DAsync(void *to, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream) {
  return fill({to, pitch}, value, {width, height, 1}, stream);
}

cudaError_t cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent extent) {
  return fill({to, {}}, value, extent, synchronous);
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent extent, cudaStream_t stream) {
  return fill({to, {}}, value, extent, stream);
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t byte, size_t row, const void *from, size_t pitch,
                                size_t width, size_t height, cudaMemcpyKind kind) {
  return copyPlane({to, byte, row}, Plane::at(from, pitch), width, height, kind, synchronous);
}

cudaError_t cudaMemcpy2DFromArray(void *to, size_t pitch, cudaArray_const_t from, size_t byte, size_t row,
                                  size_t width, size_t height, cudaMemcpyKind kind) {
  return copyPlane(Plane::at(to, pitch), {from, byte, row}, width, height, kind, synchronous);
}

cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t byte, size_t row, const void *from, size_t size,
                              cudaMemcpyKind kind) {
  return copyRun({to, byte, row}, Plane::at(from, size), size, kind, synchronous);
}

cudaError_t cudaMemcpyFromArray(void *to, cudaArray_const_t from, size_t byte, size_t row, size_t size,
                                cudaMemcpyKind kind) {
  return copyRun(Plane::at(to, size), {from, byte, row}, size, kind, synchronous);
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t byte, size_t row, const void *from, size_t pitch,
                                     size_t width, size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return copyPlane({to, byte, row}, Plane::at(from, pitch), width, height, kind, stream);
}

cudaError_t cudaMemcpy2DFromArrayAsync(void *to, size_t pitch, cudaArray_const_t from, size_t byte,
                                       size_t row, size_t width, size_t height, cudaMemcpyKind kind,
                                       cudaStream_t stream) {
  return copyPlane(Plane::at(to, pitch), {from, byte, row}, width, height, kind, stream);
}

cudaError_t cudaMemcpyToArrayAsync(cudaArray_t to, size_t byte, size_t row, const void *from, size_t size,
                                   cudaMemcpyKind kind, cudaStream_t stream) {
  return copyRun({to, byte, row}, Plane::at(from, size), size, kind, stream);
}

cudaError_t cudaMemcpyFromArrayAsync(void *to, cudaArray_const_t from, size_t byte, size_t row, size_t size,
                                     cudaMemcpyKind kind, cudaStream_t stream) {
  return copyRun(Plane::at(to, size), {from, byte, row}, size, kind, stream);
}

cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t to, size_t toByte, size_t toRow, cudaArray_const_t from,
                                     size_t fromByte, size_t fromRow, size_t width, size_t height,
                                     cudaMemcpyKind kind) {
  return copyPlane({to, toByte, toRow}, {from, fromByte, fromRow}, width, height, kind, synchronous);
}
