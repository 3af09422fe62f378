// Addressing and filtering, as in the appendix "Texture Fetching" of the CUDA programming guide.

#include "emulator/machine/texture.h"

#include "emulator/machine/simd.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <optional>

namespace hone::emulator {
namespace {

using Index = std::array<int64_t, 3>;

uint32_t bitsOf(double value) { return std::bit_cast<uint32_t>(static_cast<float>(value)); }
double valueOf(uint32_t bits) { return std::bit_cast<float>(bits); }

bool givesFloats(const Texture &texture) {
  return texture.levels[0].kind == cudaChannelFormatKindFloat ||
         texture.sampler.readMode == cudaReadModeNormalizedFloat;
}

/// Empty on the border.
std::optional<size_t> addressed(int64_t index, int64_t size, cudaTextureAddressMode mode) {
  if (index >= 0 && index < size) [[likely]]
    return index;
  const auto modulo = [&](int64_t period) { return (index % period + period) % period; };
  if (mode == cudaAddressModeWrap)
    return modulo(size);
  if (mode == cudaAddressModeMirror)
    return std::min(modulo(2 * size), 2 * size - 1 - modulo(2 * size));
  if (mode == cudaAddressModeBorder)
    return std::nullopt;
  return std::clamp<int64_t>(index, 0, size - 1);
}

uint32_t readChannel(const Texture &texture, const std::byte *texel, unsigned channel) {
  const Image &image = texture.levels[0];
  const auto readAs = [&]<class T>(T value) {
    std::memcpy(&value, texel + channel * sizeof value, sizeof value);
    return uint32_t{value};
  };
  const uint32_t bits = image.channelBytes == 4   ? readAs(uint32_t{})
                        : image.channelBytes == 2 ? readAs(uint16_t{})
                                                  : readAs(uint8_t{});
  if (image.kind == cudaChannelFormatKindFloat)
    return image.channelBytes == 2 ? bitsOf(std::bit_cast<_Float16>(static_cast<uint16_t>(bits))) : bits;
  const unsigned unusedBits = 32 - 8 * image.channelBytes;
  const bool isSigned = image.kind == cudaChannelFormatKindSigned;
  const int64_t value = isSigned ? static_cast<int32_t>(bits << unusedBits) >> unusedBits : int64_t{bits};
  if (texture.sampler.readMode != cudaReadModeNormalizedFloat)
    return value;
  const double share = std::max(-1.0, static_cast<double>(value) / (UINT32_MAX >> unusedBits >> isSigned));
  if (!texture.sampler.sRGB || channel == 3)
    return bitsOf(share);
  return bitsOf(share <= 0.04045 ? share / 12.92 : std::pow((share + 0.055) / 1.055, 2.4));
}

Texel read(const Texture &texture, const Image &image, const Texture::Point &point, const Index &index) {
  std::array<size_t, 3> at{0, 0, std::min(point.layer, image.size[2] - 1)};
  Texel texel{};
  for (unsigned axis = 0; axis < point.dimensions; ++axis) {
    cudaTextureAddressMode mode = texture.sampler.addressMode[axis];
    if (texture.resource.resType == cudaResourceTypeLinear)
      mode = cudaAddressModeBorder;
    else if (point.onCube || (!texture.sampler.normalizedCoords && mode != cudaAddressModeBorder))
      mode = cudaAddressModeClamp;
    const std::optional<size_t> inside = addressed(index[axis], image.size[axis], mode);
    if (!inside) {
      if (texture.resource.resType != cudaResourceTypeLinear)
        std::memcpy(texel.data(), texture.sampler.borderColor, sizeof texel);
      return texel;
    }
    at[axis] = *inside;
  }
  for (unsigned channel = 0; channel < image.channels; ++channel)
    texel[channel] = readChannel(texture, image.row(at[1], at[2]) + at[0] * image.texelBytes(), channel);
  return texel;
}

/// The texel at or before a point, and how far towards the next the point lies.
struct Cell {
  Index index{};
  std::array<double, 3> fraction{};
};

/// The hardware keeps a weight in 8 bits.
double quantized(double fraction) { return std::round(fraction * 256) / 256; }

Cell cellAt(const Texture &texture, const Image &image, const Texture::Point &point, double shift) {
  Cell cell;
  for (unsigned axis = 0; axis < point.dimensions; ++axis) {
    const double scale = texture.sampler.normalizedCoords || point.onCube ? image.size[axis] : 1;
    const float coordinate = point.coordinates[axis];
    const double position =
        std::clamp((std::isnan(coordinate) ? 0 : coordinate) * scale, -0x1p60, 0x1p60) - shift;
    cell.index[axis] = std::floor(position);
    cell.fraction[axis] = quantized(position - std::floor(position));
  }
  return cell;
}

class Blend {
public:
  void add(const Texel &texel, double weight) {
    if (weight != 0)
      for (size_t channel = 0; channel < texel.size(); ++channel)
        sums_[channel] += weight * valueOf(texel[channel]);
  }
  Texel result() const { return {bitsOf(sums_[0]), bitsOf(sums_[1]), bitsOf(sums_[2]), bitsOf(sums_[3])}; }

private:
  std::array<double, 4> sums_{};
};

Texel filter(const Texture &texture, const Image &image, const Texture::Point &point) {
  if (texture.sampler.filterMode == cudaFilterModePoint)
    return read(texture, image, point, cellAt(texture, image, point, 0).index);
  const Cell cell = cellAt(texture, image, point, 0.5);
  Blend blend;
  for (unsigned corner = 0; corner < 1U << point.dimensions; ++corner) {
    Index index = cell.index;
    double weight = 1;
    for (unsigned axis = 0; axis < point.dimensions; ++axis) {
      const bool isFar = corner >> axis & 1;
      index[axis] += isFar;
      weight *= isFar ? cell.fraction[axis] : 1 - cell.fraction[axis];
    }
    if (weight != 0)
      blend.add(read(texture, image, point, index), weight);
  }
  return blend.result();
}

Texel sampleLevel(const Texture &texture, const Image &image, const Texture::Point &point) {
  Texel texel;
  withBestSimd([&] { texel = filter(texture, image, point); });
  return texel;
}

} // namespace

Texture::Point Texture::Point::fromDirection(const std::array<float, 3> &direction, size_t cube) {
  const auto [x, y, z] = direction;
  const unsigned axis = std::abs(z) >= std::max(std::abs(x), std::abs(y)) ? 2 : std::abs(y) >= std::abs(x);
  const unsigned face = 2 * axis + (direction[axis] < 0);
  const float across[] = {-z, z, x, x, x, -x}, down[] = {-y, -y, z, -z, -y, -y};
  const float major = std::abs(direction[axis]);
  return {2, {(across[face] / major + 1) / 2, (down[face] / major + 1) / 2}, 6 * cube + face, true};
}

Texel Texture::fetch(unsigned dimensions, const Index &index, size_t layer) const {
  return read(*this, levels[0], {.dimensions = dimensions, .layer = layer}, index);
}

Texel Texture::sample(const Point &point, float level) const {
  if (levels.size() == 1)
    return sampleLevel(*this, levels[0], point);
  level = std::fmin(std::fmax(level + sampler.mipmapLevelBias, sampler.minMipmapLevelClamp),
                    sampler.maxMipmapLevelClamp);
  level = std::clamp<float>(level, 0, levels.size() - 1);
  if (sampler.mipmapFilterMode == cudaFilterModePoint || level == std::floor(level) || !givesFloats(*this))
    return sampleLevel(*this, levels[std::lround(level)], point);
  const auto finer = static_cast<size_t>(level);
  const double weight = quantized(level - finer);
  Blend blend;
  blend.add(sampleLevel(*this, levels[finer], point), 1 - weight);
  blend.add(sampleLevel(*this, levels[finer + 1], point), weight);
  return blend.result();
}

Texel Texture::gather(const Point &point, unsigned channel) const {
  const Index first = cellAt(*this, levels[0], point, 0.5).index;
  const auto at = [&](int right, int down) {
    return read(*this, levels[0], point, {first[0] + right, first[1] + down})[channel];
  };
  return {at(0, 1), at(1, 1), at(1, 0), at(0, 0)};
}

float Texture::levelFor(const Point &point, const std::array<float, 3> &acrossX,
                        const std::array<float, 3> &acrossY) const {
  const auto texels = [&](const std::array<float, 3> &change) {
    double sum = 0;
    for (unsigned axis = 0; axis < point.dimensions; ++axis)
      sum += std::pow(change[axis] * (sampler.normalizedCoords ? levels[0].size[axis] : 1), 2);
    return std::sqrt(sum);
  };
  return std::log2(std::max(texels(acrossX), texels(acrossY)));
}

} // namespace hone::emulator
