// Two of every four units of a row are kept, and the metadata have a 2-bit position for each. A unit is a
// byte of the types that have at most 8 bits, and 16 bits of the others, so that a tf32 is two of them.

#include "emulator/instructions/sparse_matrix.h"

namespace hone::emulator {
namespace {

unsigned unitBytesOf(Element element) { return bitsOf(element) <= 8 ? 1 : 2; }

std::byte *rowOf(const Warp &warp, Slot tile, unsigned row) {
  return reinterpret_cast<std::byte *>(warp.lanes<uint32_t>(tile).data()) + row * tileRowBytes;
}

} // namespace

SparseMatrix SparseMatrix::take(Decoder &decoder, size_t position, Fragment packed, MatrixShape shape,
                                TileProduct &product) {
  const Element element = packed.element;
  const ptx::Operand &selector = decoder.operand(position + 1);
  const unsigned lanes = packed.across * 2 / unitBytesOf(element);
  decoder.require(shape.m == 16 && element != Element::F64 && element != Element::B1 &&
                  selector.isImmediate() && selector.value < 4 / lanes);
  product.a = Fragment::ofTemporaries(decoder, Fragment::Role::A, shape, element);
  product.present = Fragment::ofTemporaries(decoder, Fragment::Role::A, shape, element);
  return {std::move(packed), decoder.source(position, ptx::Type::B32), static_cast<unsigned>(selector.value)};
}

void SparseMatrix::expand(const Warp &warp, const TileProduct &product) const {
  const unsigned unitBytes = unitBytesOf(packed.element);
  for (size_t tile = 0; tile < product.a.registers.size(); ++tile)
    warp.lanes<uint32_t>(product.a.registers[tile]) =
        warp.lanes<uint32_t>(product.present->registers[tile]) = {};
  for (unsigned tile = 0; tile < packed.registers.size(); ++tile)
    for (unsigned row = 0; row < tileRows; ++row) {
      // A word has the positions for a row of one tile of bytes, or for a row each of an upper and a lower
      // tile.
      const unsigned lower = tile / packed.across, group = selector * packed.across + tile % packed.across;
      uint32_t positions = unitBytes == 1 ? warp.read<uint32_t>(metadata, 4 * row + 2 * group + lower)
                                          : warp.read<uint32_t>(metadata, 4 * row + group) >> 16 * lower;
      for (unsigned unit = 0; unit < tileRowBytes / unitBytes; ++unit, positions >>= 2) {
        const unsigned place = (unit / 2 * 4 + positions % 4) * unitBytes,
                       target = 2 * tile + place / tileRowBytes;
        std::memcpy(rowOf(warp, product.a.registers[target], row) + place % tileRowBytes,
                    rowOf(warp, packed.registers[tile], row) + unit * unitBytes, unitBytes);
        std::memset(rowOf(warp, product.present->registers[target], row) + place % tileRowBytes, 0x3c,
                    unitBytes);
      }
    }
}

} // namespace hone::emulator
