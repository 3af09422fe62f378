#pragma once

#include <surface_types.h>
#include <texture_types.h>

#include <array>
#include <cstdint>
#include <map>
#include <vector>

namespace hone::emulator {

/// Texels in rows and slices: an array, a level of a mipmap, or linear memory.
struct Image {
  std::byte *start = nullptr;
  cudaChannelFormatKind kind = cudaChannelFormatKindNone;
  unsigned channels = 0, channelBytes = 0;
  /// Each is at least 1. The last counts slices, layers or the faces of cubes.
  std::array<size_t, 3> size{};
  size_t rowPitch = 0;

  size_t texelBytes() const { return size_t{channels} * channelBytes; }
  size_t rowBytes() const { return size[0] * texelBytes(); }
  size_t bytes() const { return (size[1] * size[2] - 1) * rowPitch + rowBytes(); }
  std::byte *row(size_t y, size_t z) const { return start + (z * size[1] + y) * rowPitch; }
};

/// The bits of four channels, each an integer or a float.
using Texel = std::array<uint32_t, 4>;

/// A texture object, or with one level and no use for the sampler a surface object.
struct Texture {
  /// Where a fetch looks. The layer of a cube map counts faces.
  struct Point {
    unsigned dimensions;
    std::array<float, 3> coordinates{};
    size_t layer = 0;
    /// A face's coordinates always run from 0 to 1.
    bool onCube = false;

    static Point fromDirection(const std::array<float, 3> &direction, size_t cube);
  };

  std::vector<Image> levels;
  cudaResourceDesc resource{};
  cudaTextureDesc sampler{};
  bool isSurface = false;

  /// At integer coordinates, with no filter.
  Texel fetch(unsigned dimensions, const std::array<int64_t, 3> &index, size_t layer) const;
  Texel sample(const Point &point, float level) const;
  /// One channel of the four texels that a bilinear filter would read.
  Texel gather(const Point &point, unsigned channel) const;
  /// The mipmap level for these changes of the coordinates from one pixel to the next.
  float levelFor(const Point &point, const std::array<float, 3> &acrossX,
                 const std::array<float, 3> &acrossY) const;
};

/// By handle.
using Textures = std::map<uint64_t, Texture>;

} // namespace hone::emulator
