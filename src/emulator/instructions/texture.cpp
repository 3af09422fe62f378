// Textures and surfaces. These have more operands than an op has slots, so `immediate` points to an Access.

#include "emulator/instructions/atomic.h"
#include "emulator/instructions/families.h"
#include "emulator/machine/fault.h"

#include <cstring>
#include <fmt/format.h>

namespace hone::emulator {
namespace {

using ptx::Type;

enum class OutOfRange : uint8_t { Trap, Clamp, Zero };

struct Access {
  unsigned dimensions = 0;
  bool onCube = false, integerCoordinates = false;
  Slot handle, layer, level;
  std::vector<Slot> coordinates, acrossX, acrossY, values;
  std::optional<unsigned> gatheredChannel;
  unsigned valueBytes = 0;
  OutOfRange outOfRange = OutOfRange::Trap;
  /// Of sured, for surfaces of unsigned and of signed texels.
  std::array<Reduction, 2> reductions{};
  /// Whether the first coordinate on a surface counts values rather than bytes.
  bool countsValues = false;
};

const Access &accessOf(const Op &op) { return detailOf<Access>(op); }

template <class T, class Word>
std::array<T, 3> readTriple(const Warp &warp, const std::vector<Slot> &slots, unsigned lane) {
  std::array<T, 3> values{};
  for (size_t axis = 0; axis < std::min(slots.size(), values.size()); ++axis)
    values[axis] = warp.read<Word>(slots[axis], lane);
  return values;
}

const Texture &objectFor(const Access &access, const Warp &warp, unsigned lane, bool surface) {
  const auto handle = warp.read<uint64_t>(access.handle, lane);
  const char *kind = surface ? "surface" : "texture";
  const Textures *textures = warp.launch->textures;
  const auto found = textures ? textures->find(handle) : Textures::const_iterator();
  if (!textures || found == textures->end() || found->second.isSurface != surface)
    throw Fault(Fault::Kind::IllegalAddress, fmt::format("{:#x} is no {} object", handle, kind), lane);
  const Texture &texture = found->second;
  for (const Image &image : texture.levels) {
    const Allocation *allocation = warp.block->findAllocation(reinterpret_cast<uint64_t>(image.start));
    if (!allocation || !allocation->contains(reinterpret_cast<uint64_t>(image.start), image.bytes()))
      throw Fault(Fault::Kind::IllegalAddress, fmt::format("the memory of a {} has been freed", kind), lane);
  }
  return texture;
}

Texel texelFor(const Access &access, const Texture &texture, const Warp &warp, unsigned lane) {
  const size_t layer = access.layer ? std::max(warp.read<int32_t>(access.layer, lane), 0) : 0;
  if (access.integerCoordinates)
    return texture.fetch(access.dimensions, readTriple<int64_t, int32_t>(warp, access.coordinates, lane),
                         layer);
  const auto floats = [&](const std::vector<Slot> &slots) {
    return readTriple<float, float>(warp, slots, lane);
  };
  const Texture::Point point = access.onCube
                                   ? Texture::Point::fromDirection(floats(access.coordinates), layer)
                                   : Texture::Point{access.dimensions, floats(access.coordinates), layer};
  if (access.gatheredChannel)
    return texture.gather(point, *access.gatheredChannel);
  if (!access.acrossX.empty())
    return texture.sample(point, texture.levelFor(point, floats(access.acrossX), floats(access.acrossY)));
  return texture.sample(point, access.level ? warp.read<float>(access.level, lane) : 0);
}

/// The address of the texel that is nearest to where the lane looks, in the finest level.
uint64_t placeInTexture(const Access &access, const Texture &texture, const Warp &warp, unsigned lane) {
  const Image &image = texture.levels[0];
  const std::array<float, 3> coordinates = readTriple<float, float>(warp, access.coordinates, lane);
  const std::array<double, 3> indices = readTriple<double, int32_t>(warp, access.coordinates, lane);
  std::array<size_t, 3> at{};
  for (unsigned axis = 0; axis < access.dimensions; ++axis) {
    const auto size = static_cast<double>(image.size[axis]);
    const double place = access.integerCoordinates
                             ? indices[axis]
                             : coordinates[axis] * (texture.sampler.normalizedCoords ? size : 1);
    at[axis] = static_cast<size_t>(std::fmin(std::fmax(place, 0), size - 1));
  }
  if (access.layer)
    at[2] = std::min<size_t>(warp.read<uint32_t>(access.layer, lane), image.size[2] - 1);
  return reinterpret_cast<uint64_t>(image.row(at[1], at[2]) + at[0] * image.texelBytes());
}

void readTexture(const Op &op, Warp &warp) {
  const Access &access = accessOf(op);
  const Texture *texture = nullptr;
  uint64_t knownHandle = 0;
  Lanes<uint64_t> places;
  size_t count = 0;
  forEachLane(warp.active, [&](unsigned lane) {
    if (const auto handle = warp.read<uint64_t>(access.handle, lane);
        std::exchange(knownHandle, handle) != handle || !texture)
      texture = &objectFor(access, warp, lane, false);
    if (warp.meter)
      places[count++] = placeInTexture(access, *texture, warp, lane);
    const Texel texel = texelFor(access, *texture, warp, lane);
    for (size_t channel = 0; channel < texel.size(); ++channel)
      warp.lanes<uint32_t>(access.values[channel])[lane] = texel[channel];
  });
  if (count > 0) {
    const auto bytes = static_cast<unsigned>(texture->levels[0].texelBytes());
    warp.meter->countGlobal(warp.index, Meter::Access::Load, {std::span(places).first(count), bytes}, bytes);
  }
}

/// Null for an access that is to be ignored. The first coordinate counts bytes.
std::byte *locateOnSurface(const Access &access, const Warp &warp, unsigned lane) {
  const Image &image = objectFor(access, warp, lane, true).levels[0];
  const auto bytes = static_cast<int64_t>(access.valueBytes * access.values.size());
  std::array<int64_t, 3> at = readTriple<int64_t, int32_t>(warp, access.coordinates, lane);
  std::fill(at.begin() + access.dimensions, at.end(), 0);
  if (access.layer)
    at[2] = warp.read<int32_t>(access.layer, lane);
  if (access.countsValues)
    at[0] *= bytes;
  if (at[0] % bytes != 0)
    throw Fault(Fault::Kind::MisalignedAddress, "an access to a surface is misaligned", lane);
  const int64_t last[] = {(static_cast<int64_t>(image.rowBytes()) / bytes - 1) * bytes,
                          static_cast<int64_t>(image.size[1]) - 1, static_cast<int64_t>(image.size[2]) - 1};
  for (size_t axis = 0; axis < at.size(); ++axis) {
    if (at[axis] >= 0 && at[axis] <= last[axis])
      continue;
    if (access.outOfRange == OutOfRange::Zero)
      return nullptr;
    if (access.outOfRange == OutOfRange::Trap || last[axis] < 0)
      throw Fault(Fault::Kind::IllegalAddress, "an access to a surface is out of bounds", lane);
    at[axis] = std::clamp<int64_t>(at[axis], 0, last[axis]);
  }
  return image.row(at[1], at[2]) + at[0];
}

template <class W, bool Stores> void moveOnSurface(const Op &op, Warp &warp) {
  const Access &access = accessOf(op);
  Lanes<uint64_t> places;
  size_t count = 0;
  forEachLane(warp.active, [&](unsigned lane) {
    std::byte *place = locateOnSurface(access, warp, lane);
    if (place)
      places[count++] = reinterpret_cast<uint64_t>(place);
    warp.spinning.progress += Stores;
    if (Stores && place && warp.observer)
      warp.launch->memory.noteWrite(place, access.valueBytes * access.values.size());
    for (size_t element = 0; element < access.values.size(); ++element) {
      W &value = warp.lanes<W>(access.values[element])[lane];
      if (!Stores)
        value = 0;
      if (place && Stores)
        std::memcpy(place + element * access.valueBytes, &value, access.valueBytes);
      else if (place)
        std::memcpy(&value, place + element * access.valueBytes, access.valueBytes);
    }
  });
  if (const auto bytes = static_cast<unsigned>(access.valueBytes * access.values.size()); warp.meter)
    warp.meter->countGlobal(warp.index, Stores ? Meter::Access::Store : Meter::Access::Load,
                            {std::span(places).first(count), bytes}, bytes);
}

template <class W> void reduceOnSurface(const Op &op, Warp &warp) {
  const Access &access = accessOf(op);
  ++warp.spinning.progress;
  forEachLane(warp.active, [&](unsigned lane) {
    const bool isSigned = objectFor(access, warp, lane, true).levels[0].kind == cudaChannelFormatKindSigned;
    if (std::byte *place = locateOnSurface(access, warp, lane))
      access.reductions[isSigned](place,
                                  reinterpret_cast<std::byte *>(&warp.lanes<W>(access.values[0])[lane]));
  });
}

enum class Query : uint8_t {
  Width,
  Height,
  Depth,
  Layers,
  Levels,
  Normalized,
  Filter,
  AddressX,
  AddressY,
  AddressZ,
  Samples,
  Linear
};

uint32_t answer(const Texture &texture, Query query, size_t level) {
  const Image &image = texture.levels[std::min(level, texture.levels.size() - 1)];
  const auto axis = [&](Query first) { return static_cast<size_t>(query) - static_cast<size_t>(first); };
  switch (query) {
  case Query::Width:
  case Query::Height:
  case Query::Depth:
    return image.size[axis(Query::Width)];
  case Query::Layers:
    return image.size[2];
  case Query::Levels:
    return texture.resource.resType == cudaResourceTypeMipmappedArray ? texture.levels.size() : 0;
  case Query::Normalized:
    return texture.sampler.normalizedCoords != 0;
  case Query::Filter:
    return texture.sampler.filterMode == cudaFilterModeLinear;
  case Query::AddressX:
  case Query::AddressY:
  case Query::AddressZ: // PTX numbers CUDA's wrap, clamp, mirror and border in another way.
    return std::array{0, 3, 1, 4}[texture.sampler.addressMode[axis(Query::AddressX)] % 4];
  case Query::Samples:
  case Query::Linear:
    break;
  }
  return 0;
}

template <bool OfSurface> void queryObject(const Op &op, Warp &warp) {
  const Access &access = accessOf(op);
  forEachLane(warp.active, [&](unsigned lane) {
    warp.lanes<uint32_t>(op.slots[0])[lane] =
        answer(objectFor(access, warp, lane, OfSurface), static_cast<Query>(op.mode),
               warp.read<uint32_t>(access.level, lane));
  });
}

std::vector<Slot> sourcesOf(Decoder &decoder, std::span<const ptx::Operand> operands, Type type) {
  std::vector<Slot> slots;
  for (const ptx::Operand &operand : operands)
    slots.push_back(decoder.source(operand, type));
  return slots;
}

/// Takes the geometry, and the operand `[handle, {layer, x, y}]`.
Access takePlace(Decoder &decoder, size_t position, Type coordinateType) {
  const unsigned geometry = decoder.takeOne({"1d", "2d", "3d", "cube", "a1d", "a2d", "acube"});
  constexpr unsigned dimensions[] = {1, 2, 3, 3, 1, 2, 3};
  Access access{.dimensions = dimensions[geometry],
                .onCube = geometry == 3 || geometry == 6,
                .integerCoordinates = coordinateType != Type::F32};
  const ptx::Operand &address = decoder.operand(position);
  decoder.require(address.kind == ptx::Operand::Kind::Address && address.elements.size() == 2 &&
                  address.elements[0].kind != ptx::Operand::Kind::Symbol);
  access.handle = decoder.source(address.elements[0], Type::U64);
  const ptx::Operand &vector = address.elements[1];
  std::span<const ptx::Operand> coordinates =
      vector.kind == ptx::Operand::Kind::List ? std::span(vector.elements) : std::span(&vector, 1);
  const bool layered = geometry >= 4;
  decoder.require(coordinates.size() >= access.dimensions + layered);
  if (layered)
    access.layer = decoder.source(coordinates[0], Type::U32);
  access.coordinates = sourcesOf(decoder, coordinates.subspan(layered, access.dimensions), coordinateType);
  return access;
}

void decodeTexture(Decoder &decoder) {
  decoder.takeOne({"v4"});
  const Type type = decoder.takeType();
  Access access = takePlace(decoder, 1, decoder.takeType());
  size_t operands = 2;
  if (decoder.opcode() == Opcode::Tld4) {
    access.gatheredChannel = decoder.takeOne({"r", "g", "b", "a"});
  } else if (decoder.take("level")) {
    access.level = decoder.source(operands++, Type::F32);
  } else if (decoder.take("grad")) {
    access.acrossX = sourcesOf(decoder, decoder.parts(operands++), Type::F32);
    access.acrossY = sourcesOf(decoder, decoder.parts(operands++), Type::F32);
  }
  decoder.take("base");
  std::span<const ptx::Operand> results = decoder.parts(0);
  // In `{r, g, b, a}|p`, the predicate tells that the texels are resident.
  if (results.size() == 2 && results[0].kind == ptx::Operand::Kind::List) {
    decoder.copy(decoder.destination(results[1], Type::Pred), decoder.constant(true), Type::Pred);
    results = results[0].elements;
  }
  decoder.require(ptx::sizeOf(type) == 4 && results.size() == 4 && decoder.operandCount() == operands);
  for (const ptx::Operand &result : results)
    access.values.push_back(decoder.destination(result, type));
  decoder.emit({.run = readTexture, .immediate = decoder.keep(std::move(access))});
}

template <bool Stores> void decodeSurface(Decoder &decoder) {
  decoder.takeOne({"b"});
  decoder.takeAny({"ca", "cg", "cs", "cv", "wb", "wt"});
  const Type type = decoder.takeType();
  Access access = takePlace(decoder, Stores ? 0 : 1, Type::S32);
  access.valueBytes = ptx::sizeOf(type);
  access.outOfRange = static_cast<OutOfRange>(decoder.takeOne({"trap", "clamp", "zero"}));
  for (const ptx::Operand &value : decoder.parts(Stores ? 1 : 0))
    access.values.push_back(Stores ? decoder.source(value, type) : decoder.destination(value, type));
  const std::optional<unsigned> vector = decoder.takeAny({"v2", "v4"});
  decoder.require(access.values.size() == (vector ? 2U << *vector : 1));
  decoder.emit({.run = Decoder::forWord(type, []<class W> { return Handler{moveOnSurface<W, Stores>}; }),
                .immediate = decoder.keep(std::move(access))});
}

void decodeSurfaceReduction(Decoder &decoder) {
  const bool countsValues = decoder.takeOne({"b", "p"});
  const Type type = decoder.takeType();
  Access access = takePlace(decoder, 0, Type::S32);
  access.countsValues = countsValues;
  access.valueBytes = ptx::sizeOf(type);
  access.outOfRange = static_cast<OutOfRange>(decoder.takeOne({"trap", "clamp", "zero"}));
  access.values = {decoder.source(1, type)};
  // With .p, the surface's format says whether values are signed.
  Decoder again = decoder;
  access.reductions = {takeReduction(decoder, type),
                       takeReduction(again, !countsValues            ? type
                                            : access.valueBytes == 8 ? Type::S64
                                                                     : Type::S32)};
  decoder.emit({.run = Decoder::forWord(type, []<class W> { return Handler{reduceOnSurface<W>}; }),
                .immediate = decoder.keep(std::move(access))});
}

template <bool OfSurface> void decodeQuery(Decoder &decoder) {
  decoder.takeOne({"b32"});
  const unsigned query = decoder.takeOne({"width", "height", "depth", "array_size", "num_mipmap_levels",
                                          "normalized_coords", "filter_mode", "addr_mode_0", "addr_mode_1",
                                          "addr_mode_2", "num_samples", "memory_layout"});
  Access access{.handle = decoder.address(1, ptx::Space::Generic).base,
                .level = decoder.take("level") ? decoder.source(2, Type::U32) : decoder.constant(0)};
  decoder.require(decoder.operand(1).elements[0].kind == ptx::Operand::Kind::Register);
  decoder.emit({.run = queryObject<OfSurface>,
                .slots = {decoder.destination(0, Type::B32)},
                .immediate = decoder.keep(std::move(access)),
                .mode = static_cast<uint8_t>(query)});
}

constexpr Implementation opcodes[] = {
    {Opcode::Txq, decodeQuery<false>},       {Opcode::Suq, decodeQuery<true>},
    {Opcode::Sured, decodeSurfaceReduction}, {Opcode::Tex, decodeTexture},
    {Opcode::Tld4, decodeTexture},           {Opcode::Suld, decodeSurface<false>},
    {Opcode::Sust, decodeSurface<true>},
};

} // namespace

Family textureFamily() { return opcodes; }

} // namespace hone::emulator
