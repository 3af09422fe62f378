// The runtime's calls for arrays, and for texture and surface objects. Copies are in copy_calls.cpp.

#include "emulator/api/core/address_space.h"
#include "emulator/api/core/call.h"
#include "support/error.h"

using namespace hone::emulator;

namespace {

Image imageOf(const cudaChannelFormatDesc &format, void *start, const cudaExtent &extent,
              size_t rowPitch = 0) {
  if (format.f > cudaChannelFormatKindNone)
    hone::fail("the emulator does not support compressed, planar or packed channel formats");
  const int bits[] = {format.x, format.y, format.z, format.w};
  const auto channels = static_cast<unsigned>(std::ranges::count(bits, format.x));
  require(
      format.f != cudaChannelFormatKindNone && channels != 3 &&
          (format.x == 16 || format.x == 32 || (format.x == 8 && format.f != cudaChannelFormatKindFloat)) &&
          std::all_of(bits + channels, std::end(bits), std::logical_not{}),
      cudaErrorInvalidChannelDescriptor);
  require(extent.width != 0);
  Image image{static_cast<std::byte *>(start),
              format.f,
              channels,
              format.x / 8U,
              {extent.width, std::max<size_t>(extent.height, 1), std::max<size_t>(extent.depth, 1)}};
  image.rowPitch = rowPitch != 0 ? rowPitch : image.rowBytes();
  return image;
}

bool isStack(unsigned flags) { return flags & (cudaArrayLayered | cudaArrayCubemap); }

void freeArray(const Array *array) {
  addressSpace().release(*addressSpace().find(array->image.start));
  objects().arrays.remove(array);
}

std::vector<Image> levelsOf(const Context &context, const cudaResourceDesc &resource) {
  const auto inDeviceMemory = [&](const Image &image, size_t alignment) {
    const auto address = reinterpret_cast<uint64_t>(image.start);
    const Allocation *allocation = context.memory.find(address);
    require(allocation && allocation->contains(address, image.bytes()) && address % alignment == 0 &&
            image.rowPitch >= image.rowBytes());
    return std::vector{image};
  };
  switch (resource.resType) {
  case cudaResourceTypeArray:
    return {objects().arrays.at(resource.res.array.array).image};
  case cudaResourceTypeMipmappedArray: {
    std::vector<Image> levels;
    for (const Array *level : objects().mipmaps.at(resource.res.mipmap.mipmap).levels)
      levels.push_back(level->image);
    return levels;
  }
  case cudaResourceTypeLinear: {
    const auto &[start, format, bytes] = resource.res.linear;
    const size_t texelBytes = imageOf(format, start, {1, 1, 1}).texelBytes();
    return inDeviceMemory(imageOf(format, start, {bytes / texelBytes, 1, 1}), texelBytes);
  }
  case cudaResourceTypePitch2D: {
    const auto &[start, format, width, height, pitch] = resource.res.pitch2D;
    const size_t alignment = deviceProperties().texturePitchAlignment;
    require(pitch != 0 && pitch % alignment == 0);
    return inDeviceMemory(imageOf(format, start, {width, height, 1}, pitch), alignment);
  }
  }
  throw ApiError{cudaErrorInvalidValue};
}

uint64_t addObject(Context &context, Texture texture) {
  // No two devices give the same handle, so a kernel that is given another's faults.
  static uint64_t lastHandle = 0;
  context.textures[++lastHandle] = std::move(texture);
  return lastHandle;
}

cudaError_t withObject(uint64_t handle, bool surface, const auto &action) {
  return runtimeCall([&](Context &context) {
    const auto found = context.textures.find(handle);
    require(found != context.textures.end() && found->second.isSurface == surface);
    action(context, found->second);
  });
}

cudaError_t destroyObject(uint64_t handle, bool surface) {
  if (handle == 0)
    return cudaSuccess;
  return withObject(handle, surface, [&](Context &context, Texture &) {
    // Programs destroy an object just after its last launch, and GPUs let that pass.
    scheduler().add(context, atOnce([&context, handle] { context.textures.erase(handle); }),
                    scheduler().unfinishedOf(context));
    scheduler().runSubmitted();
  });
}

} // namespace

Array *hone::emulator::makeArray(Context &context, const cudaChannelFormatDesc &format,
                                 const cudaExtent &extent, unsigned flags) {
  Capture::requireSafeToCall();
  if (flags & (cudaArraySparse | cudaArrayDeferredMapping))
    hone::fail("the emulator does not support sparse arrays");
  const cudaDeviceProp &limits = deviceProperties();
  require(extent.width <= static_cast<size_t>(limits.maxTexture2D[0]) &&
          extent.height <= static_cast<size_t>(limits.maxTexture2D[1]) &&
          extent.depth <= static_cast<size_t>(limits.maxTexture3D[2]));
  require(isStack(flags) ? extent.depth != 0 : extent.depth == 0 || extent.height != 0);
  if (flags & cudaArrayCubemap)
    require(extent.width == extent.height &&
            (flags & cudaArrayLayered ? extent.depth % 6 == 0 : extent.depth == 6));
  Image image = imageOf(format, nullptr, extent);
  image.start = addressSpace().allocate(context, image.bytes(), Region::Kind::Array).start;
  return objects().arrays.add(std::make_shared<Array>(Array{context, image, format, extent, flags}));
}

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

cudaError_t cudaMalloc3DArray(cudaArray_t *array, const cudaChannelFormatDesc *format, cudaExtent extent,
                              unsigned flags) {
  return runtimeCall([&](Context &context) {
    cudaArray_t &result = output(array);
    result = reinterpret_cast<cudaArray_t>(makeArray(context, output(format), extent, flags));
  });
}

cudaError_t cudaMallocArray(cudaArray_t *array, const cudaChannelFormatDesc *format, size_t width,
                            size_t height, unsigned flags) {
  return cudaMalloc3DArray(array, format, {width, height, 0}, flags);
}

cudaError_t cudaFreeArray(cudaArray_t handle) {
  return runtimeCall([&](Context &context) {
    if (!handle)
      return;
    scheduler().waitUntilIdle(context);
    const Array &array = objects().arrays.at(handle);
    require(!array.hasOwner);
    freeArray(&array);
  });
}

cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc *format, cudaExtent *extent, unsigned *flags,
                             cudaArray_t handle) {
  return runtimeCall([&](Context &) {
    const Array &array = objects().arrays.at(handle);
    if (format)
      *format = array.format;
    if (extent)
      *extent = array.extent;
    if (flags)
      *flags = array.flags;
  });
}

cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc *format, cudaArray_const_t handle) {
  return runtimeCall([&](Context &) { output(format) = objects().arrays.at(handle).format; });
}

cudaError_t cudaMallocMipmappedArray(cudaMipmappedArray_t *handle, const cudaChannelFormatDesc *format,
                                     cudaExtent extent, unsigned levelCount, unsigned flags) {
  return runtimeCall([&](Context &context) {
    cudaMipmappedArray_t &result = output(handle);
    const auto halve = [](size_t &size) { size = size > 1 ? size / 2 : size; };
    const size_t longest = std::max({extent.width, extent.height, isStack(flags) ? 1 : extent.depth});
    auto mipmap = std::make_shared<Mipmap>(Mipmap{.context = context});
    do {
      mipmap->levels.emplace_back(makeArray(context, output(format), extent, flags))->hasOwner = true;
      halve(extent.width);
      halve(extent.height);
      if (!isStack(flags))
        halve(extent.depth);
    } while (mipmap->levels.size() < std::min<size_t>(levelCount, std::bit_width(longest)));
    result = objects().mipmaps.add<cudaMipmappedArray_t>(std::move(mipmap));
  });
}

cudaError_t cudaGetMipmappedArrayLevel(cudaArray_t *array, cudaMipmappedArray_const_t handle,
                                       unsigned level) {
  return runtimeCall([&](Context &) {
    const Mipmap &mipmap = objects().mipmaps.at(handle);
    require(level < mipmap.levels.size());
    output(array) = reinterpret_cast<cudaArray_t>(mipmap.levels[level]);
  });
}

cudaError_t cudaFreeMipmappedArray(cudaMipmappedArray_t handle) {
  return runtimeCall([&](Context &context) {
    if (!handle)
      return;
    scheduler().waitUntilIdle(context);
    for (const Array *level : objects().mipmaps.at(handle).levels)
      freeArray(level);
    objects().mipmaps.remove(handle);
  });
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t *handle, const cudaResourceDesc *resource,
                                    const cudaTextureDesc *sampler, const cudaResourceViewDesc *view) {
  return runtimeCall([&](Context &context) {
    require(handle && resource && sampler);
    if (view)
      hone::fail("the emulator does not support resource views");
    Texture texture{levelsOf(context, *resource), *resource, *sampler};
    const Image &image = texture.levels[0];
    const bool holdsFloats = image.kind == cudaChannelFormatKindFloat;
    const bool normalizes = sampler->readMode == cudaReadModeNormalizedFloat;
    require(!normalizes || (!holdsFloats && image.channelBytes <= 2), cudaErrorInvalidNormSetting);
    require(sampler->filterMode == cudaFilterModePoint || holdsFloats || normalizes ||
                resource->resType == cudaResourceTypeLinear,
            cudaErrorInvalidFilterSetting);
    *handle = addObject(context, std::move(texture));
  });
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t *handle, const cudaResourceDesc *resource) {
  return runtimeCall([&](Context &context) {
    require(handle && resource && resource->resType == cudaResourceTypeArray);
    *handle = addObject(context,
                        {.levels = levelsOf(context, *resource), .resource = *resource, .isSurface = true});
  });
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t handle) { return destroyObject(handle, false); }
cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t handle) { return destroyObject(handle, true); }

cudaError_t cudaGetTextureObjectResourceDesc(cudaResourceDesc *resource, cudaTextureObject_t handle) {
  return withObject(handle, false, [&](Context &, Texture &texture) { output(resource) = texture.resource; });
}

cudaError_t cudaGetTextureObjectTextureDesc(cudaTextureDesc *sampler, cudaTextureObject_t handle) {
  return withObject(handle, false, [&](Context &, Texture &texture) { output(sampler) = texture.sampler; });
}

cudaError_t cudaGetSurfaceObjectResourceDesc(cudaResourceDesc *resource, cudaSurfaceObject_t handle) {
  return withObject(handle, true, [&](Context &, Texture &surface) { output(resource) = surface.resource; });
}
