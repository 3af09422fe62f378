// The runtime's calls that copy or fill memory.

#include "emulator/api/core/call.h"
#include "emulator/api/core/copying.h"
#include "emulator/api/core/device.h"

using namespace hone::emulator;

namespace {

cudaError_t submitWork(Timing timing, const auto &makeWork) {
  return runtimeCall([&](Context &context) { submit(context, makeWork(context), timing); });
}

cudaError_t copy(Box to, Box from, cudaExtent extent, cudaMemcpyKind kind, Timing timing) {
  return submitWork(timing, [&](Context &) { return copyOf(to, from, extent, kind); });
}

cudaError_t fill(Box to, int value, cudaExtent extent, Timing timing) {
  return submitWork(timing, [&](Context &) { return fillOf(to, extent, static_cast<uint8_t>(value)); });
}

cudaError_t copyBox(const cudaMemcpy3DParms *box, Timing timing) {
  return submitWork(timing, [&](Context &) { return copyOf(output(box)); });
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
  return submitWork(timing, [&](Context &) {
    const cudaExtent extent{width, height, 1};
    const auto side = [&](const Plane &plane) {
      return plane.memory ? Box(plane.memory, plane.pitch)
                          : boxIn(plane.array, {plane.byte, plane.row, 0}, extent);
    };
    return copyOf(side(to), side(from), extent, kind);
  });
}

/// The older calls, whose range runs on from one row of an array to the next.
cudaError_t copyRun(Plane to, Plane from, size_t size, cudaMemcpyKind kind, Timing timing) {
  return submitWork(timing, [&](Context &) {
    const auto side = [&](const Plane &plane) {
      return Box(plane.memory ? plane.memory
                              : boxIn(plane.array, {plane.byte, plane.row, 0}, {1, 1, 1}).start,
                 size);
    };
    return copyOf(side(to), side(from), {size, 1, 1}, kind);
  });
}

cudaError_t copyBetween(int toDevice, int fromDevice, Timing timing, const auto &makeCopy) {
  return runtimeCall([&](Context &context) {
    ContextHandle &to = ContextHandle::primary(toDevice), &from = ContextHandle::primary(fromDevice);
    submitBetween(context, to, from, makeCopy(), timing);
  });
}

cudaError_t copyPeerBox(const cudaMemcpy3DPeerParms *box, Timing timing) {
  if (!box)
    return rememberError(cudaErrorInvalidValue);
  return copyBetween(box->dstDevice, box->srcDevice, timing, [&] {
    return copyOf({box->srcArray, box->srcPos, box->srcPtr, box->dstArray, box->dstPos, box->dstPtr,
                   box->extent, cudaMemcpyDeviceToDevice});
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
  return submitWork(
      synchronous, [&](Context &context) { return copyToSymbol(context, symbol, from, size, offset, kind); });
}

cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, const void *from, size_t size, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
  return submitWork(
      stream, [&](Context &context) { return copyToSymbol(context, symbol, from, size, offset, kind); });
}

cudaError_t cudaMemcpyFromSymbol(void *to, const void *symbol, size_t size, size_t offset,
                                 cudaMemcpyKind kind) {
  return submitWork(
      synchronous, [&](Context &context) { return copyFromSymbol(context, to, symbol, size, offset, kind); });
}

cudaError_t cudaMemcpyFromSymbolAsync(void *to, const void *symbol, size_t size, size_t offset,
                                      cudaMemcpyKind kind, cudaStream_t stream) {
  return submitWork(
      stream, [&](Context &context) { return copyFromSymbol(context, to, symbol, size, offset, kind); });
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

cudaError_t cudaMemcpyArrayToArray(cudaArray_t to, size_t toByte, size_t toRow, cudaArray_const_t from,
                                   size_t fromByte, size_t fromRow, size_t size, cudaMemcpyKind kind) {
  return copyRun({to, toByte, toRow}, {from, fromByte, fromRow}, size, kind, synchronous);
}

cudaError_t cudaMemcpyPeer(void *to, int toDevice, const void *from, int fromDevice, size_t size) {
  return copyBetween(toDevice, fromDevice, synchronous,
                     [&] { return copyOf(to, from, size, cudaMemcpyDeviceToDevice); });
}

cudaError_t cudaMemcpyPeerAsync(void *to, int toDevice, const void *from, int fromDevice, size_t size,
                                cudaStream_t stream) {
  return copyBetween(toDevice, fromDevice, stream,
                     [&] { return copyOf(to, from, size, cudaMemcpyDeviceToDevice); });
}

cudaError_t cudaMemcpy3DPeer(const cudaMemcpy3DPeerParms *box) { return copyPeerBox(box, synchronous); }
cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms *box, cudaStream_t stream) {
  return copyPeerBox(box, stream);
}

cudaError_t cudaMemcpyBatchAsync(void *const *to, const void *const *from, const size_t *sizes, size_t count,
                                 cudaMemcpyAttributes *attributes, size_t *firstCopies, size_t attributeCount,
                                 cudaStream_t stream) {
  return runtimeCall([&](Context &context) {
    require(to && from && sizes && attributes && firstCopies && attributeCount >= 1 &&
            attributeCount <= count);
    require(firstCopies[0] == 0 && firstCopies[attributeCount - 1] < count);
    require(&Stream::at(context, stream) != &Stream::at(context, cudaStreamLegacy));
    Stream::at(context, stream).requireNotCapturing();
    std::vector<CopyWork> copies;
    copies.reserve(count);
    for (size_t index = 0; index < count; ++index)
      copies.push_back(copyOf(to[index], from[index], sizes[index], cudaMemcpyDefault));
    for (CopyWork &copy : copies)
      submit(context, std::move(copy), stream);
  });
}
