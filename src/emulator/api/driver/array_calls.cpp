// The driver's calls for arrays, texture and surface objects, and copies of two and three dimensions.

#include "emulator/api/core/copying.h"
#include "emulator/api/driver/driver_call.h"
#include "support/error.h"

namespace hone::emulator {
namespace {

struct Format {
  CUarray_format name;
  cudaChannelFormatKind kind;
  int bits;
};

constexpr Format formats[] = {{CU_AD_FORMAT_UNSIGNED_INT8, cudaChannelFormatKindUnsigned, 8},
                              {CU_AD_FORMAT_UNSIGNED_INT16, cudaChannelFormatKindUnsigned, 16},
                              {CU_AD_FORMAT_UNSIGNED_INT32, cudaChannelFormatKindUnsigned, 32},
                              {CU_AD_FORMAT_SIGNED_INT8, cudaChannelFormatKindSigned, 8},
                              {CU_AD_FORMAT_SIGNED_INT16, cudaChannelFormatKindSigned, 16},
                              {CU_AD_FORMAT_SIGNED_INT32, cudaChannelFormatKindSigned, 32},
                              {CU_AD_FORMAT_HALF, cudaChannelFormatKindFloat, 16},
                              {CU_AD_FORMAT_FLOAT, cudaChannelFormatKindFloat, 32}};

cudaChannelFormatDesc channelsOf(CUarray_format name, unsigned count) {
  const Format *format = std::ranges::find(formats, name, &Format::name);
  require(name != 0 && (count == 1 || count == 2 || count == 4));
  if (format == std::end(formats))
    fail("the emulator does not support compressed, planar or packed channel formats");
  const int bits = format->bits;
  return {bits, count >= 2 ? bits : 0, count == 4 ? bits : 0, count == 4 ? bits : 0, format->kind};
}

CUresult createVolume(CUarray *array, const CUDA_ARRAY3D_DESCRIPTOR *given) {
  return driverCall([&](Context &) {
    const auto &[width, height, depth, format, count, flags] = output(given);
    const cudaChannelFormatDesc channels = channelsOf(format, count);
    callRuntime(
        [&] { return cudaMalloc3DArray(Converted{array}, &channels, {width, height, depth}, flags); });
  });
}

CUresult createPlane(CUarray *array, const CUDA_ARRAY_DESCRIPTOR *given) {
  if (!given)
    return CUDA_ERROR_INVALID_VALUE;
  const CUDA_ARRAY3D_DESCRIPTOR volume{given->Width, given->Height, 0, given->Format, given->NumChannels, 0};
  return createVolume(array, &volume);
}

CUresult describeVolume(CUDA_ARRAY3D_DESCRIPTOR *description, CUarray handle) {
  return driverCall([&](Context &) {
    const Array &array = objects().arrays.at(handle);
    const Format *format = std::ranges::find_if(formats, [&](const Format &other) {
      return other.kind == array.format.f && other.bits == array.format.x;
    });
    output(description) = {array.extent.width, array.extent.height,  array.extent.depth,
                           format->name,       array.image.channels, array.flags};
  });
}

CUresult describePlane(CUDA_ARRAY_DESCRIPTOR *description, CUarray array) {
  CUDA_ARRAY3D_DESCRIPTOR volume;
  const CUresult status = description ? describeVolume(&volume, array) : CUDA_ERROR_INVALID_VALUE;
  if (status == CUDA_SUCCESS)
    *description = {volume.Width, volume.Height, volume.Format, volume.NumChannels};
  return status;
}

cudaResourceDesc resourceOf(const CUDA_RESOURCE_DESC *given) {
  cudaResourceDesc resource{.resType = Converted{output(given).resType}};
  if (const auto &linear = given->res.linear; given->resType == CU_RESOURCE_TYPE_LINEAR)
    resource.res.linear = {pointerTo(linear.devPtr), channelsOf(linear.format, linear.numChannels),
                           linear.sizeInBytes};
  else if (const auto &plane = given->res.pitch2D; given->resType == CU_RESOURCE_TYPE_PITCH2D)
    resource.res.pitch2D = {pointerTo(plane.devPtr), channelsOf(plane.format, plane.numChannels), plane.width,
                            plane.height, plane.pitchInBytes};
  else
    resource.res.array.array = Converted{given->res.array.hArray};
  return resource;
}

cudaChannelFormatDesc channelsOf(const cudaResourceDesc &resource) {
  switch (resource.resType) {
  case cudaResourceTypeArray:
    return objects().arrays.at(resource.res.array.array).format;
  case cudaResourceTypeMipmappedArray:
    return objects().mipmaps.at(resource.res.mipmap.mipmap).levels[0]->format;
  default:
    return resource.res.linear.desc;
  }
}

CUresult createTexture(CUtexObject *texture, const CUDA_RESOURCE_DESC *source, const CUDA_TEXTURE_DESC *given,
                       const CUDA_RESOURCE_VIEW_DESC *view) {
  return driverCall([&](Context &) {
    const cudaResourceDesc resource = resourceOf(source);
    const cudaChannelFormatDesc channels = channelsOf(resource);
    const auto has = [flags = output(given).flags](unsigned flag) { return (flags & flag) != 0; };
    const bool normalizes =
        !has(CU_TRSF_READ_AS_INTEGER) && channels.f != cudaChannelFormatKindFloat && channels.x <= 16;
    cudaTextureDesc sampler{.filterMode = Converted{given->filterMode},
                            .readMode = normalizes ? cudaReadModeNormalizedFloat : cudaReadModeElementType,
                            .sRGB = has(CU_TRSF_SRGB),
                            .normalizedCoords = has(CU_TRSF_NORMALIZED_COORDINATES),
                            .maxAnisotropy = given->maxAnisotropy,
                            .mipmapFilterMode = Converted{given->mipmapFilterMode},
                            .mipmapLevelBias = given->mipmapLevelBias,
                            .minMipmapLevelClamp = given->minMipmapLevelClamp,
                            .maxMipmapLevelClamp = given->maxMipmapLevelClamp,
                            .disableTrilinearOptimization = has(CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION),
                            .seamlessCubemap = has(CU_TRSF_SEAMLESS_CUBEMAP)};
    std::ranges::transform(given->addressMode, sampler.addressMode,
                           [](CUaddress_mode mode) { return static_cast<cudaTextureAddressMode>(mode); });
    std::ranges::copy(given->borderColor, sampler.borderColor);
    callRuntime([&] { return cudaCreateTextureObject(texture, &resource, &sampler, Converted{view}); });
  });
}

CUresult createSurface(CUsurfObject *surface, const CUDA_RESOURCE_DESC *source) {
  return driverCall([&](Context &) {
    const cudaResourceDesc resource = resourceOf(source);
    callRuntime([&] { return cudaCreateSurfaceObject(surface, &resource); });
  });
}

CUresult copyVolume(const CUDA_MEMCPY3D *given, Timing timing) {
  return driverCall([&](Context &context) { submit(context, copyOf(output(given)), timing); });
}

CUresult copyPlane(const CUDA_MEMCPY2D *given, Timing timing) {
  if (!given)
    return CUDA_ERROR_INVALID_VALUE;
  const CUDA_MEMCPY3D volume{.srcXInBytes = given->srcXInBytes,
                             .srcY = given->srcY,
                             .srcMemoryType = given->srcMemoryType,
                             .srcHost = given->srcHost,
                             .srcDevice = given->srcDevice,
                             .srcArray = given->srcArray,
                             .srcPitch = given->srcPitch,
                             .dstXInBytes = given->dstXInBytes,
                             .dstY = given->dstY,
                             .dstMemoryType = given->dstMemoryType,
                             .dstHost = given->dstHost,
                             .dstDevice = given->dstDevice,
                             .dstArray = given->dstArray,
                             .dstPitch = given->dstPitch,
                             .WidthInBytes = given->WidthInBytes,
                             .Height = given->Height,
                             .Depth = 1};
  return copyVolume(&volume, timing);
}

CUresult copyVolumeNow(const CUDA_MEMCPY3D *given) { return copyVolume(given, synchronous); }
CUresult copyVolumeIn(const CUDA_MEMCPY3D *given, CUstream stream) { return copyVolume(given, stream); }
CUresult copyPlaneNow(const CUDA_MEMCPY2D *given) { return copyPlane(given, synchronous); }
CUresult copyPlaneIn(const CUDA_MEMCPY2D *given, CUstream stream) { return copyPlane(given, stream); }

CUresult copyToArray(CUarray to, size_t offset, const void *from, size_t size) {
  return viaRuntime(
      [&] { return cudaMemcpyToArray(Converted{to}, offset, 0, from, size, cudaMemcpyHostToDevice); });
}

CUresult copyFromArray(void *to, CUarray from, size_t offset, size_t size) {
  return viaRuntime(
      [&] { return cudaMemcpyFromArray(to, Converted{from}, offset, 0, size, cudaMemcpyDeviceToHost); });
}

} // namespace

CopyWork copyOf(const CUDA_MEMCPY3D &given) {
  const cudaExtent extent{given.WidthInBytes, given.Height, given.Depth};
  const auto side = [&](CUmemorytype type, const void *host, CUdeviceptr device, CUarray array, size_t pitch,
                        size_t height, const cudaPos &position) {
    require(type >= CU_MEMORYTYPE_HOST && type <= CU_MEMORYTYPE_UNIFIED);
    if (type == CU_MEMORYTYPE_ARRAY)
      return boxIn(Converted{array}, position, extent);
    void *start = type == CU_MEMORYTYPE_HOST ? const_cast<void *>(host) : pointerTo(device);
    return Box({start, pitch != 0 ? pitch : extent.width, extent.width, height != 0 ? height : extent.height},
               position);
  };
  // A unified address may be the host's, so no more is asked of it than of those.
  const auto isOnDevice = [](CUmemorytype type) {
    return type == CU_MEMORYTYPE_DEVICE || type == CU_MEMORYTYPE_ARRAY;
  };
  constexpr cudaMemcpyKind kinds[2][2] = {{cudaMemcpyHostToHost, cudaMemcpyHostToDevice},
                                          {cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice}};
  CopyWork copy = copyOf(side(given.dstMemoryType, given.dstHost, given.dstDevice, given.dstArray,
                              given.dstPitch, given.dstHeight, {given.dstXInBytes, given.dstY, given.dstZ}),
                         side(given.srcMemoryType, given.srcHost, given.srcDevice, given.srcArray,
                              given.srcPitch, given.srcHeight, {given.srcXInBytes, given.srcY, given.srcZ}),
                         extent, kinds[isOnDevice(given.srcMemoryType)][isOnDevice(given.dstMemoryType)]);
  if (given.srcMemoryType == CU_MEMORYTYPE_UNIFIED || given.dstMemoryType == CU_MEMORYTYPE_UNIFIED)
    copy.parameters.kind = cudaMemcpyDefault;
  return copy;
}

EntryPoints arrayEntryPoints() {
  return {DRIVER_CALL(cuArrayCreate, createPlane),
          DRIVER_CALL(cuArray3DCreate, createVolume),
          DRIVER_CALL(cuArrayGetDescriptor, describePlane),
          DRIVER_CALL(cuArray3DGetDescriptor, describeVolume),
          SAME_CALL(cuArrayDestroy, cudaFreeArray),
          DRIVER_CALL(cuTexObjectCreate, createTexture),
          SAME_CALL(cuTexObjectDestroy, cudaDestroyTextureObject),
          DRIVER_CALL(cuSurfObjectCreate, createSurface),
          SAME_CALL(cuSurfObjectDestroy, cudaDestroySurfaceObject),
          DRIVER_CALL(cuMemcpy2D, copyPlaneNow),
          DRIVER_CALL(cuMemcpy2DUnaligned, copyPlaneNow),
          DRIVER_CALL(cuMemcpy2DAsync, copyPlaneIn),
          DRIVER_CALL(cuMemcpy3D, copyVolumeNow),
          DRIVER_CALL(cuMemcpy3DAsync, copyVolumeIn),
          DRIVER_CALL(cuMemcpyHtoA, copyToArray),
          DRIVER_CALL(cuMemcpyAtoH, copyFromArray)};
}

} // namespace hone::emulator
