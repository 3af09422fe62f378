#include "emulator/api/runtime/opengl.h"

#include "emulator/api/core/api_error.h"
#include "support/error.h"

#include <dlfcn.h>

namespace hone::emulator::opengl {
namespace {

// OpenGL's numbers, so that Hone builds without its headers.
constexpr unsigned versionText = 0x1F02, copyReadBuffer = 0x8F36, bufferSize = 0x8764;
constexpr unsigned texture2D = 0x0DE1, texture2DBinding = 0x8069, rectangle = 0x84F5,
                   rectangleBinding = 0x84F6;
constexpr unsigned textureWidth = 0x1000, textureHeight = 0x1001, redBits = 0x805C, redType = 0x8C10;
constexpr unsigned packBuffer = 0x88EB, packBufferBinding = 0x88ED, unpackBuffer = 0x88EC,
                   unpackBufferBinding = 0x88EF;
/// Each is followed by the rows to skip, the pixels to skip, and the alignment.
constexpr unsigned packRowLength = 0x0D02, unpackRowLength = 0x0CF2;
/// Each is followed by its unsigned type.
constexpr unsigned byteType = 0x1400, shortType = 0x1402, intType = 0x1404;
constexpr unsigned floatType = 0x1406, halfType = 0x140B, signedNormalizedType = 0x8F9C;
constexpr unsigned plainFormats[] = {0x1903, 0x8227, 0, 0x1908},
                   integerFormats[] = {0x8D94, 0x8228, 0, 0x8D99};

/// A window library may have loaded OpenGL for itself alone.
void *find(const char *name) {
  if (void *address = dlsym(RTLD_DEFAULT, name))
    return address;
  for (const auto &[file, lookUp] :
       {std::pair{"libGLX.so.0", "glXGetProcAddressARB"}, {"libEGL.so.1", "eglGetProcAddress"}})
    if (void *library = dlopen(file, RTLD_LAZY | RTLD_NOLOAD)) {
      const auto function = reinterpret_cast<void *(*)(const char *)>(dlsym(library, lookUp));
      dlclose(library);
      if (function)
        return function(name);
    }
  return nullptr;
}

template <class Result = void, class... Arguments> Result call(const char *name, Arguments... arguments) {
  void *address = find(name);
  require(address != nullptr, cudaErrorInvalidGraphicsContext);
  return reinterpret_cast<Result (*)(Arguments...)>(address)(arguments...);
}

/// Changes one piece of state for its lifetime.
class Setting {
public:
  Setting(const char *setter, unsigned target, unsigned query, unsigned value)
      : setter_(setter), target_(target) {
    call("glGetIntegerv", query, &before_);
    call(setter, target, value);
  }
  Setting(const Setting &) = delete;
  Setting &operator=(const Setting &) = delete;
  ~Setting() { call(setter_, target_, before_); }

private:
  const char *setter_;
  unsigned target_;
  int before_ = 0;
};

Setting bindBuffer(unsigned buffer) {
  requireContext();
  require(call<unsigned char>("glIsBuffer", buffer) != 0);
  return {"glBindBuffer", copyReadBuffer, copyReadBuffer, buffer};
}

Setting bindTexture(const Texture &texture) {
  requireContext();
  require(call<unsigned char>("glIsTexture", texture.name) != 0);
  return {"glBindTexture", texture.target, texture.target == texture2D ? texture2DBinding : rectangleBinding,
          texture.name};
}

/// Pixels are to lie in the host's memory, with no gaps.
struct TightPixels {
  TightPixels(unsigned buffer, unsigned bufferBinding, unsigned rowLength)
      : noBuffer("glBindBuffer", buffer, bufferBinding, 0),
        layout{stored(rowLength, 0), stored(rowLength + 1, 0), stored(rowLength + 2, 0),
               stored(rowLength + 3, 1)} {}

  static Setting stored(unsigned name, unsigned value) { return {"glPixelStorei", name, name, value}; }

  Setting noBuffer, layout[4];
};

} // namespace

void requireContext() {
  require(call<const char *>("glGetString", versionText) != nullptr, cudaErrorInvalidGraphicsContext);
}

size_t sizeOfBuffer(unsigned buffer) {
  const Setting bound = bindBuffer(buffer);
  int64_t size = 0;
  call("glGetBufferParameteri64v", copyReadBuffer, bufferSize, &size);
  return size;
}

void readBuffer(unsigned buffer, std::span<std::byte> to) {
  const Setting bound = bindBuffer(buffer);
  call("glGetBufferSubData", copyReadBuffer, size_t{0}, to.size(), to.data());
}

void writeBuffer(unsigned buffer, std::span<const std::byte> from) {
  const Setting bound = bindBuffer(buffer);
  call("glBufferSubData", copyReadBuffer, size_t{0}, from.size(), from.data());
}

Texture::Texture(unsigned name, unsigned target) : name(name), target(target) {
  if (target != texture2D && target != rectangle)
    fail("the emulator does not support OpenGL images other than two-dimensional textures");
  const Setting bound = bindTexture(*this);
  const auto ask = [&](unsigned parameter) {
    int value = 0;
    call("glGetTexLevelParameteriv", target, 0, parameter, &value);
    return value;
  };
  width = ask(textureWidth);
  height = ask(textureHeight);
  require(width > 0 && height > 0);
  const unsigned kind = ask(redType);
  const bool isInteger = kind == intType || kind == intType + 1,
             isSigned = kind == intType || kind == signedNormalizedType;
  channels = {ask(redBits), ask(redBits + 1), ask(redBits + 2), ask(redBits + 3),
              kind == floatType ? cudaChannelFormatKindFloat
              : isSigned        ? cudaChannelFormatKindSigned
                                : cudaChannelFormatKindUnsigned};
  if (channels.x == 0)
    fail("the emulator does not support OpenGL textures without a red channel");
  format =
      (isInteger ? integerFormats : plainFormats)[(channels.y != 0) + (channels.z != 0) + (channels.w != 0)];
  require(format != 0);
  type = kind == floatType ? (channels.x == 16 ? halfType : floatType)
                           : (channels.x == 8    ? byteType
                              : channels.x == 16 ? shortType
                                                 : intType) +
                                 !isSigned;
}

void Texture::read(std::byte *to) const {
  const Setting bound = bindTexture(*this);
  const TightPixels tight(packBuffer, packBufferBinding, packRowLength);
  call("glGetTexImage", target, 0, format, type, to);
}

void Texture::write(const std::byte *from) const {
  const Setting bound = bindTexture(*this);
  const TightPixels tight(unpackBuffer, unpackBufferBinding, unpackRowLength);
  call("glTexSubImage2D", target, 0, 0, 0, width, height, format, type, from);
}

} // namespace hone::emulator::opengl
