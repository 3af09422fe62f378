// The runtime's calls for OpenGL's buffers and textures. Mapping copies one into device memory, and unmapping
// copies it back.

#include "emulator/api/core/address_space.h"
#include "emulator/api/core/call.h"
#include "emulator/api/runtime/opengl.h"
#include "support/error.h"

using namespace hone::emulator;

namespace {

constexpr unsigned accessFlags = cudaGraphicsRegisterFlagsReadOnly | cudaGraphicsRegisterFlagsWriteDiscard;

/// A cudaGraphicsResource_t points to one.
struct Resource {
  bool isMapped() const { return !memory.empty(); }

  std::weak_ptr<Context> context;
  unsigned name;
  /// 0 for a buffer.
  unsigned target;
  bool isReadOnly;
  std::span<std::byte> memory;
  /// For a texture, from its first mapping on. Programs keep using the handle over later ones.
  std::shared_ptr<Array> array;
  std::optional<opengl::Texture> texture;
};

Handles<Resource> &resources() {
  static auto &all = *new Handles<Resource>;
  all.removeIf([](const Resource &resource) {
    const std::shared_ptr<Context> context = resource.context.lock();
    return !context || context->handle.live != context;
  });
  return all;
}

cudaError_t registerResource(cudaGraphicsResource_t *handle, unsigned name, unsigned target, unsigned flags,
                             unsigned knownFlags) {
  return runtimeCall([&](Context &context) {
    require(handle && (flags & ~knownFlags) == 0 && (flags & accessFlags) != accessFlags);
    require(target != 0 ? opengl::Texture(name, target).width != 0 : opengl::sizeOfBuffer(name) != 0);
    *handle = resources().add<cudaGraphicsResource_t>(
        std::make_shared<Resource>(Resource{.context = context.weak_from_this(),
                                            .name = name,
                                            .target = target,
                                            .isReadOnly = (flags & cudaGraphicsRegisterFlagsReadOnly) != 0}));
  });
}

void dropArray(Resource &resource) {
  if (const std::shared_ptr<Array> array = std::exchange(resource.array, nullptr)) {
    addressSpace().release(*addressSpace().find(array->image.start));
    objects().arrays.remove(array.get());
  }
}

bool isSame(const cudaChannelFormatDesc &a, const cudaChannelFormatDesc &b) {
  return std::tie(a.x, a.y, a.z, a.w, a.f) == std::tie(b.x, b.y, b.z, b.w, b.f);
}

void mapTexture(Resource &resource) {
  const opengl::Texture &texture = resource.texture.emplace(resource.name, resource.target);
  const cudaExtent extent{static_cast<size_t>(texture.width), static_cast<size_t>(texture.height), 0};
  if (const Array *old = resource.array.get(); !old || old->extent.width != extent.width ||
                                               old->extent.height != extent.height ||
                                               !isSame(old->format, texture.channels)) {
    dropArray(resource);
    Array *array = makeArray(*resource.context.lock(), texture.channels, extent, cudaArraySurfaceLoadStore);
    array->hasOwner = true;
    resource.array = objects().arrays.share(array);
  }
  texture.read(resource.array->image.start);
  resource.memory = {resource.array->image.start, resource.array->image.bytes()};
}

void map(Resource &resource) {
  Context &context = *resource.context.lock();
  if (resource.target != 0) {
    mapTexture(resource);
  } else {
    const size_t size = opengl::sizeOfBuffer(resource.name);
    require(size != 0);
    resource.memory = {addressSpace().allocate(context, size, Region::Kind::Array).start, size};
    opengl::readBuffer(resource.name, resource.memory);
  }
  context.memory.noteWrite(resource.memory.data(), resource.memory.size());
}

void unmap(Resource &resource) {
  if (!resource.isReadOnly && resource.texture)
    resource.texture->write(resource.memory.data());
  else if (!resource.isReadOnly)
    opengl::writeBuffer(resource.name, resource.memory);
  if (!resource.texture)
    addressSpace().release(*addressSpace().find(resource.memory.data()));
  resource.memory = {};
}

std::vector<Resource *> resourcesIn(const cudaGraphicsResource_t *handles, int count, bool mustBeMapped) {
  require(handles && count > 0);
  std::vector<Resource *> named;
  for (const cudaGraphicsResource_t handle : std::span(handles, count)) {
    Resource &resource = resources().at(handle);
    require(std::ranges::count(named, &resource) == 0, cudaErrorInvalidResourceHandle);
    require(resource.isMapped() == mustBeMapped, cudaErrorUnknown);
    named.push_back(&resource);
  }
  return named;
}

} // namespace

// Their header needs OpenGL's.
extern "C" {

cudaError_t cudaGraphicsGLRegisterBuffer(cudaGraphicsResource_t *resource, unsigned buffer, unsigned flags) {
  return registerResource(resource, buffer, 0, flags, accessFlags);
}

cudaError_t cudaGraphicsGLRegisterImage(cudaGraphicsResource_t *resource, unsigned image, unsigned target,
                                        unsigned flags) {
  if (target == 0)
    return rememberError(cudaErrorInvalidValue);
  return registerResource(resource, image, target, flags,
                          accessFlags | cudaGraphicsRegisterFlagsSurfaceLoadStore |
                              cudaGraphicsRegisterFlagsTextureGather);
}

cudaError_t cudaGLSetGLDevice(int device) { return cudaSetDevice(device); }

/// The first device stands for the one that draws.
cudaError_t cudaGLGetDevices(unsigned *count, int *devices, unsigned room, unsigned) {
  return deviceQuery([&] {
    opengl::requireContext();
    output(count) = 1;
    if (room != 0)
      output(devices) = 0;
  });
}
}

cudaError_t cudaGraphicsUnregisterResource(cudaGraphicsResource_t handle) {
  return runtimeCall([&](Context &context) {
    scheduler().waitUntilIdle(context);
    Resource &resource = resources().at(handle);
    if (resource.isMapped())
      unmap(resource);
    dropArray(resource);
    resources().remove(handle);
  });
}

cudaError_t cudaGraphicsResourceSetMapFlags(cudaGraphicsResource_t handle, unsigned flags) {
  return runtimeCall([&](Context &) {
    require(flags <= cudaGraphicsMapFlagsWriteDiscard);
    resourcesIn(&handle, 1, false)[0]->isReadOnly = flags == cudaGraphicsMapFlagsReadOnly;
  });
}

cudaError_t cudaGraphicsMapResources(int count, cudaGraphicsResource_t *handles, cudaStream_t stream) {
  return runtimeCall([&](Context &context) {
    Stream::at(context, stream).requireNotCapturing();
    for (Resource *resource : resourcesIn(handles, count, false))
      map(*resource);
  });
}

cudaError_t cudaGraphicsUnmapResources(int count, cudaGraphicsResource_t *handles, cudaStream_t stream) {
  return runtimeCall([&](Context &context) {
    Stream::at(context, stream).synchronize();
    for (Resource *resource : resourcesIn(handles, count, true))
      unmap(*resource);
  });
}

cudaError_t cudaGraphicsResourceGetMappedPointer(void **pointer, size_t *size,
                                                 cudaGraphicsResource_t handle) {
  return runtimeCall([&](Context &) {
    const Resource &resource = *resourcesIn(&handle, 1, true)[0];
    require(!resource.texture, cudaErrorUnknown);
    giveIfWanted(pointer, resource.memory.data());
    giveIfWanted(size, resource.memory.size());
  });
}

cudaError_t cudaGraphicsSubResourceGetMappedArray(cudaArray_t *array, cudaGraphicsResource_t handle,
                                                  unsigned layer, unsigned level) {
  return runtimeCall([&](Context &) {
    const Resource &resource = *resourcesIn(&handle, 1, true)[0];
    require(resource.texture.has_value(), cudaErrorUnknown);
    require(layer == 0);
    if (level != 0)
      hone::fail("the emulator does not support the mipmap levels of OpenGL textures");
    output(array) = reinterpret_cast<cudaArray_t>(resource.array.get());
  });
}
