// Copies between a box of a tensor in global memory and shared memory, where the box's rows follow each
// other.

#include "emulator/instructions/tensor_copy.h"

#include "emulator/instructions/bulk_copy.h"
#include "emulator/instructions/float_rules.h"
#include "emulator/instructions/memory_order.h"
#include "emulator/machine/fault.h"
#include "emulator/machine/tensor_map.h"
#include "support/arithmetic.h"

#include <cstring>

namespace hone::emulator {
namespace {

using ptx::Space;
using ptx::Type;
using Coordinates = std::array<int64_t, TensorMap::mostDimensions>;

constexpr unsigned sharedAlignment = 128;

struct TensorCopy {
  AddressOperand map;
  std::vector<Slot> coordinates;
  bool isIm2col = false;
  /// For im2col, the place in the filter.
  std::vector<Slot> offsets{};
  /// `to` is the address in shared memory, also for a store.
  CopyTarget shared{};
  bool reduces = false;
  /// By the map's element; null for those that lack the operation.
  std::array<Reduction, TensorMap::types.size()> reductions{};
};

[[noreturn]] void refuse(unsigned lane, std::string_view message) {
  throw Fault(Fault::Kind::IllegalInstruction, std::string(message), lane);
}

TensorMap readMap(const TensorCopy &copy, Warp &warp, unsigned lane) {
  const uint64_t address = copy.map.of(warp, lane);
  if (const Space space = copy.map.spaceAt(address); space == Space::Shared || space == Space::Local)
    throw Fault(Fault::Kind::IllegalAddress, "a tensor map must be in global, constant or parameter memory",
                lane);
  std::array<std::byte, TensorMap::bytes> bytes;
  for (unsigned done = 0; done < bytes.size(); done += TensorMap::alignment)
    std::memcpy(&bytes[done], locate(warp, lane, copy.map.space, address + done, TensorMap::alignment),
                TensorMap::alignment);
  const auto map = std::bit_cast<TensorMap>(bytes);
  if (const std::string_view rule = map.brokenRule(); !rule.empty())
    refuse(lane, fmt::format("a tensor map is not valid: {}", rule));
  if (map.lastDimension + 1U != copy.coordinates.size() || (map.isIm2col != 0) != copy.isIm2col)
    refuse(lane, "a tensor copy has another rank or mode than its map");
  if (map.isIm2col && map.interleave != 0)
    fail("the emulator does not support im2col copies of interleaved tensors");
  return map;
}

/// The part of a tensor that one lane copies.
class Box {
public:
  struct Chunk {
    uint64_t shared, global;
    /// The first so many bytes lie within the tensor.
    unsigned inside;
  };

  Box(const TensorCopy &copy, Warp &warp, unsigned lane) : map(readMap(copy, warp, lane)) {
    for (size_t dimension = 0; dimension < copy.coordinates.size(); ++dimension)
      start[dimension] = warp.read<int32_t>(copy.coordinates[dimension], lane);
    for (size_t axis = 0; axis < copy.offsets.size(); ++axis)
      offsets_[axis + 1] = warp.read<uint16_t>(copy.offsets[axis], lane);
    if (start[0] * map.unitBytes() % chunkBytes != 0)
      refuse(lane,
             fmt::format(
                 "the box of a tensor copy starts at element {} of a row, which is no multiple of 16 bytes",
                 start[0]));
  }

  /// Gives the number of bytes in all chunks.
  uint32_t forEachChunk(uint64_t shared, const auto &visit) const {
    const unsigned unit = map.unitBytes(), step = map.interleave != 0 ? map.steps[0] : 1;
    const unsigned rowBytes = divideRoundingUp(map.box[0], step) * unit;
    // A row that is narrower than the swizzle still takes up its span.
    const unsigned pitch = map.interleave != 0 ? rowBytes : std::max(rowBytes, map.swizzleSpan());
    const int64_t tensorRowBytes = static_cast<int64_t>(map.sizes[0]) * unit;
    Coordinates place = start;
    uint32_t rows = 0;
    do {
      const std::optional<uint64_t> row = addressOfRow(place);
      for (unsigned done = 0; done < rowBytes; done += chunkBytes) {
        const int64_t byte = (start[0] + int64_t{done / unit} * step) * unit + done % unit;
        const uint64_t address = shared + uint64_t{rows} * pitch + done;
        visit(Chunk{address >> 32 << 32 | swizzled(address, map.swizzleSpan()), row.value_or(0) + byte,
                    row && byte >= 0
                        ? static_cast<unsigned>(std::clamp<int64_t>(tensorRowBytes - byte, 0, chunkBytes))
                        : 0});
      }
      ++rows;
    } while (map.isIm2col ? nextPixel(place, rows) : nextRow(place));
    return rows * rowBytes;
  }

  const TensorMap map;
  Coordinates start{};

private:
  /// Empty if it lies outside the tensor.
  std::optional<uint64_t> addressOfRow(const Coordinates &place) const {
    uint64_t address = map.address;
    for (unsigned dimension = 1; dimension <= map.lastDimension; ++dimension) {
      const uint64_t coordinate = place[dimension] + offsets_[dimension];
      if (coordinate >= map.sizes[dimension])
        return std::nullopt;
      address += coordinate * map.strides[dimension - 1];
    }
    return address;
  }

  bool nextRow(Coordinates &place) const {
    for (unsigned dimension = 1; dimension <= map.lastDimension; ++dimension) {
      place[dimension] += map.steps[dimension];
      if (place[dimension] < start[dimension] + map.box[dimension])
        return true;
      place[dimension] = start[dimension];
    }
    return false;
  }

  /// The filter goes through the places between the corners, and then on to the next image.
  bool nextPixel(Coordinates &place, unsigned pixelsDone) const {
    unsigned dimension = 1;
    for (; dimension < map.lastDimension; ++dimension) {
      place[dimension] += map.steps[dimension];
      if (place[dimension] < static_cast<int64_t>(map.sizes[dimension]) + map.upperCorner[dimension - 1])
        break;
      place[dimension] = map.lowerCorner[dimension - 1];
    }
    if (dimension == map.lastDimension)
      place[dimension] += map.steps[dimension];
    return pixelsDone < map.box[1];
  }

  Coordinates offsets_{};
};

/// Does to a chunk that has arrived what the map asks for.
void finishChunk(const TensorMap &map, std::byte *chunk, unsigned inside) {
  using enum TensorMap::Element;
  for (unsigned done = 0; (map.element == TF32 || map.element == FlushedTF32) && done < inside;
       done += sizeof(float)) {
    float value;
    std::memcpy(&value, chunk + done, sizeof value);
    const uint32_t bits = toWord(map.element == FlushedTF32 ? flushed(value) : value);
    const uint32_t rounded =
        (std::isnan(value) ? toWord(canonical(value)) : bits + 0xfff + (bits >> 13 & 1)) & ~0x1fffU;
    std::memcpy(chunk + done, &rounded, sizeof rounded);
  }
  // This pair of bytes, repeated, is a NaN of every type.
  constexpr std::byte nan[] = {std::byte{0xf7}, std::byte{0x7f}};
  for (unsigned byte = inside; byte < chunkBytes; ++byte)
    chunk[byte] = map.fillsNan ? nan[byte % 2] : std::byte{};
}

std::span<std::byte> locateChunk(Warp &warp, unsigned lane, Space space, uint64_t address, unsigned bytes) {
  return {locateRange(warp, lane, space, address, bytes, chunkBytes), bytes};
}

void requireAligned(Warp &warp, unsigned lane, uint64_t shared) {
  locateRange(warp, lane, Space::Shared, shared, chunkBytes, sharedAlignment);
}

void load(const Op &op, Warp &warp) {
  const auto &copy = detailOf<TensorCopy>(op);
  forEachLane(warp.active, [&](unsigned lane) {
    const Box box(copy, warp, lane);
    ChunkCounter reads(warp, Space::Global, Meter::Access::Load),
        writes(warp, Space::Shared, Meter::Access::Store);
    bool isFirst = true;
    copy.shared.deliver(warp, lane, [&](uint64_t shared, const MemoryBarrier *barrier) {
      requireAligned(warp, lane, shared);
      const bool countsReads = std::exchange(isFirst, false);
      return box.forEachChunk(shared, [&](const Box::Chunk &chunk) {
        const std::span<std::byte> to = locateChunk(warp, lane, Space::Shared, chunk.shared, chunkBytes);
        moveAsync(warp, lane, to,
                  chunk.inside != 0 ? locateChunk(warp, lane, Space::Global, chunk.global, chunk.inside)
                                    : to.first(0),
                  barrier);
        finishChunk(box.map, to.data(), chunk.inside);
        reads.add(chunk.global, countsReads ? chunk.inside : 0);
        writes.add(chunk.shared, chunkBytes);
      });
    });
  });
}

void store(const Op &op, Warp &warp) {
  const auto &copy = detailOf<TensorCopy>(op);
  forEachLane(warp.active, [&](unsigned lane) {
    const Box box(copy, warp, lane);
    if (!copy.isIm2col && std::ranges::min(box.start) < 0)
      refuse(lane, "the box of a tensor store starts at a negative coordinate");
    const Reduction reduction = copy.reductions[static_cast<size_t>(box.map.element)];
    if (copy.reduces && !reduction)
      refuse(lane, "a tensor's type does not have that reduction");
    ChunkCounter reads(warp, Space::Shared, Meter::Access::Load),
        writes(warp, Space::Global, Meter::Access::Store);
    copy.shared.deliver(warp, lane, [&](uint64_t shared, const MemoryBarrier *) {
      requireAligned(warp, lane, shared);
      return box.forEachChunk(shared, [&](const Box::Chunk &chunk) {
        const std::span<std::byte> from = locateChunk(warp, lane, Space::Shared, chunk.shared, chunkBytes);
        if (chunk.inside == 0)
          return;
        moveAsync(warp, lane, locateChunk(warp, lane, Space::Global, chunk.global, chunk.inside),
                  from.first(chunk.inside), nullptr, reduction, ptx::sizeOf(box.map.type()));
        reads.add(chunk.shared, chunk.inside);
        writes.add(chunk.global, chunk.inside);
      });
    });
  });
}

/// The type is not known until the copy runs.
void takeReductions(Decoder &decoder, TensorCopy &copy) {
  for (size_t element = 0; element < copy.reductions.size(); ++element) {
    try {
      Decoder trial = decoder;
      copy.reductions[element] = takeReduction(trial, TensorMap::types[element]);
    } catch (const Error &) {
      copy.reductions[element] = nullptr;
    }
  }
  takeReduction(decoder, Type::U32);
}

} // namespace

void decodeTensorCopy(Decoder &decoder) {
  const unsigned rank = decoder.takeOne({"1d", "2d", "3d", "4d", "5d"}) + 1;
  takeOrderAndHints(decoder);
  const Space to = decoder.takeSpace(), from = decoder.takeSpace();
  const bool stores = to == Space::Global;
  decoder.require((stores ? from : to) == Space::Shared && (stores ? to : from) == Space::Global);

  ptx::Operand tensor = decoder.operand(stores ? 0 : 1);
  decoder.require(tensor.kind == ptx::Operand::Kind::Address && tensor.elements.size() == 2 &&
                  tensor.elements[1].elements.size() == rank);
  std::vector<Slot> coordinates;
  for (const ptx::Operand &coordinate : tensor.elements[1].elements)
    coordinates.push_back(decoder.source(coordinate, Type::S32));
  tensor.elements.pop_back();
  TensorCopy copy{.map = decoder.address(tensor, Space::Generic),
                  .coordinates = std::move(coordinates),
                  .isIm2col = decoder.takeAny({"tile", stores ? "im2col_no_offs" : "im2col"}) == 1,
                  .shared = {decoder.address(stores ? 1 : 0, Space::Shared)},
                  .reduces = stores && decoder.take("reduce")};
  if (copy.isIm2col && !stores) {
    decoder.require(decoder.parts(3).size() + 2 == rank);
    for (const ptx::Operand &offset : decoder.parts(3))
      copy.offsets.push_back(decoder.source(offset, Type::U16));
  }
  copy.shared.takeCompletion(decoder, 2, copy.isIm2col ? 4 : 3);
  decoder.require(stores != copy.shared.barrier.has_value() && !(stores && copy.shared.receivers));
  if (copy.reduces)
    takeReductions(decoder, copy);
  decoder.emit({.run = stores ? store : load, .immediate = decoder.keep(std::move(copy))});
}

} // namespace hone::emulator
