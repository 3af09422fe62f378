// The instructions that move a warp's matrices. Each runs once the whole warp has come to it.

#include "emulator/instructions/families.h"
#include "emulator/instructions/matrix_fragments.h"
#include "emulator/instructions/matrix_product.h"
#include "emulator/instructions/memory_order.h"

namespace hone::emulator {
namespace {

using ptx::Space;
using ptx::Type;
using Role = Fragment::Role;

/// Tells the meter and the checks of pieces of equal size, the nth of which counts as lane n's.
void noteAccesses(Warp &warp, Space space, std::span<uint64_t> addresses, std::span<std::byte *const> places,
                  unsigned bytes, bool stores) {
  if (warp.observer)
    warp.observer->accessMatrix(warp, places, bytes, stores);
  if (warp.meter)
    countAccess(warp, space, stores ? Meter::Access::Store : Meter::Access::Load, {addresses, bytes}, 16);
}

/// wmma.load and wmma.store. A line is a row or a column, whichever lies in one piece.
struct Transfer {
  Fragment fragment;
  AddressOperand address;
  /// In elements.
  Slot stride;
  unsigned lines, lineBytes;
  void (*moveTiles)(const Fragment &, Warp &, std::byte *first, uint64_t pitch);
};

template <class T, unsigned Width>
constexpr unsigned registersOfTile = tileRows * Width * sizeof(T) / (warpSize * sizeof(Word<T>));

/// A tile has rows of `Width` elements. If `Crosswise`, the lines in memory are its columns.
template <class T, unsigned Width, bool Crosswise, bool Stores>
[[gnu::always_inline]] inline void moveTile(Warp &warp, const Slot *registers, std::byte *first,
                                            uint64_t pitch) {
  using Tile = std::array<T, tileRows * Width>;
  using Register = Lanes<T>;
  constexpr unsigned lines = Crosswise ? Width : tileRows, count = registersOfTile<T, Width>;
  constexpr unsigned perRegister = tileRows * Width / count;
  const auto lineAt = [&](unsigned line) { return first + line * pitch; };
  std::array<Register, count> contents;
  if constexpr (Stores) {
    for (unsigned index = 0; index < count; ++index)
      contents[index] = warp.lanes<T>(registers[index]);
    const Tile tile = transposed<count>(std::bit_cast<Tile>(contents));
    writeLines<lines>(transposed<Crosswise ? tileRows : 1>(tile), lineAt);
  } else {
    const Tile tile = transposed<Crosswise ? Width : 1>(readLines<Tile, lines>(lineAt));
    contents = std::bit_cast<decltype(contents)>(transposed<perRegister>(tile));
    for (unsigned index = 0; index < count; ++index)
      warp.write(registers[index], contents[index]);
  }
}

template <class T, unsigned Width, bool Crosswise, bool Stores>
void moveTiles(const Fragment &fragment, Warp &warp, std::byte *first, uint64_t pitch) {
  withWidestSimd([&] {
    const uint64_t downwards = tileRows * (Crosswise ? sizeof(T) : pitch),
                   sideways = Width * (Crosswise ? pitch : sizeof(T));
    const Slot *registers = fragment.registers.data();
    for (unsigned row = 0; row < fragment.down; ++row)
      for (unsigned column = 0; column < fragment.across; ++column) {
        moveTile<T, Width, Crosswise, Stores>(warp, registers, first + row * downwards + column * sideways,
                                              pitch);
        registers += registersOfTile<T, Width>;
      }
    if (!Stores)
      for (const auto &[repeat, original] : fragment.repeats)
        warp.write(repeat, warp.lanes<uint32_t>(original));
  });
}

template <bool Crosswise, bool Stores> auto tileMoverFor(Role role, unsigned bits) {
  if constexpr (!Stores)
    if (role != Role::C && bits != 16)
      return bits <= 8    ? moveTiles<uint8_t, 16, Crosswise, false>
             : bits == 32 ? moveTiles<uint32_t, 4, Crosswise, false>
                          : moveTiles<uint64_t, 4, Crosswise, false>;
  return bits == 16   ? moveTiles<uint16_t, 8, Crosswise, Stores>
         : bits == 32 ? moveTiles<uint32_t, 8, Crosswise, Stores>
                      : moveTiles<uint64_t, 8, Crosswise, Stores>;
}

template <bool Stores> void transfer(const Op &op, Warp &warp) {
  const auto &[fragment, address, stride, lines, lineBytes, moveTiles] = detailOf<Transfer>(op);
  const unsigned lane = firstLane(warp.active), bits = bitsOf(fragment.element);
  const uint64_t start = address.of(warp, lane),
                 pitch = uint64_t{warp.read<uint32_t>(stride, lane)} * bits / 8;
  // All of it must be in one allocation.
  const uint64_t extent = (lines - 1) * pitch + lineBytes;
  const unsigned alignment = std::max(bits / 8, 1U);
  const bool isKnown = address.spaceAt(start) == Space::Global && start % alignment == 0 &&
                       warp.block->allocationAt(start, op).contains(start, extent);
  std::byte *first = isKnown ? reinterpret_cast<std::byte *>(start)
                             : locateRange(warp, lane, address.space, start, extent, alignment);
  warp.spinning.progress += Stores;
  if (warp.observer || warp.meter) {
    Lanes<uint64_t> addresses;
    std::array<std::byte *, warpSize> places;
    for (unsigned line = 0; line < lines; ++line) {
      addresses[line] = start + line * pitch;
      places[line] = first + line * pitch;
    }
    noteAccesses(warp, address.spaceAt(start), std::span(addresses).first(lines),
                 std::span(places).first(lines), lineBytes, Stores);
  }
  moveTiles(fragment, warp, first, pitch);
}

template <bool Stores> void decodeTransfer(Decoder &decoder) {
  const auto role = static_cast<Role>(Stores ? decoder.takeOne({"d"}) + 2 : decoder.takeOne({"a", "b", "c"}));
  const MatrixShape shape = MatrixShape::take(decoder);
  const bool columnMajor = takeColumnMajor(decoder);
  const std::optional<Element> element = takeElement(decoder);
  decoder.require(element && (role != Role::C || isAccumulator(*element)));
  const AddressOperand address = decoder.address(Stores ? 0 : 1, decoder.takeSpace());
  const unsigned rows = role == Role::B ? shape.k : shape.m, columns = role == Role::A ? shape.k : shape.n;
  const unsigned length = columnMajor ? rows : columns, lines = rows * columns / length,
                 bits = bitsOf(*element);
  const Slot stride = decoder.operandCount() > 2 ? decoder.source(2, Type::U32) : decoder.constant(length);
  Fragment fragment = Fragment::ofOperand(decoder, Stores ? 1 : 0, !Stores, role, shape, *element);
  const bool crosswise = columnMajor != fragment.isTransposed;
  decoder.require(lines <= warpSize && (bits >= 8 || !crosswise));
  Transfer detail{std::move(fragment),
                  address,
                  stride,
                  lines,
                  length * bits / 8,
                  crosswise ? tileMoverFor<true, Stores>(role, bits)
                            : tileMoverFor<false, Stores>(role, bits)};
  decoder.emitForWholeWarp({.run = transfer<Stores>, .immediate = decoder.keep(std::move(detail))});
}

void decodeWarpMatrix(Decoder &decoder) {
  constexpr std::array decoders{decodeMatrixProduct, decodeTransfer<false>, decodeTransfer<true>};
  decoders[decoder.takeOne({"mma", "load", "store"})](decoder);
}

/// ldmatrix and stmatrix. Slot 0 is the address of a row in each lane, and the `count` after it are tiles.
template <bool Stores, bool Transposes> void moveRows(const Op &op, Warp &warp) {
  Lanes<uint64_t> addresses;
  std::array<std::byte *, warpSize> places;
  const std::span<std::byte> shared = warp.block->bank(Space::Shared);
  const uint64_t origin =
      (op.space == Space::Generic ? windowOf(Space::Shared) : 0) + warp.block->originOf(Space::Shared);
  const unsigned rows = tileRows * op.count;
  bool allFit = op.space != Space::Global && shared.size() >= tileRowBytes;
  for (unsigned lane = 0; lane < warpSize; ++lane) {
    const uint64_t offset = (addresses[lane] = addressOfLane(op, warp, lane)) - origin;
    allFit &= lane >= rows || (offset <= shared.size() - tileRowBytes && offset % tileRowBytes == 0);
    places[lane] = reinterpret_cast<std::byte *>(reinterpret_cast<uintptr_t>(shared.data()) + offset);
  }
  for (unsigned lane = 0; !allFit && lane < rows; ++lane)
    places[lane] = locateRange(warp, lane, op.space, addresses[lane], tileRowBytes, tileRowBytes);
  warp.spinning.progress += Stores;
  for (unsigned index = 0; index < op.count; ++index) {
    const std::span<std::byte *const> own = std::span(places).subspan(index * tileRows, tileRows);
    if (warp.observer || warp.meter)
      noteAccesses(warp, Space::Shared, std::span(addresses).subspan(index * tileRows, tileRows), own,
                   tileRowBytes, Stores);
    const auto rowAt = [&](unsigned row) { return own[row]; };
    Lanes<uint32_t> tile =
        Stores ? warp.lanes<uint32_t>(op.slots[index + 1]) : readLines<Lanes<uint32_t>, tileRows>(rowAt);
    if (Transposes)
      tile = transposedHalves(tile);
    if (Stores)
      writeLines<tileRows>(tile, rowAt);
    else
      warp.write(op.slots[index + 1], tile);
  }
}

template <bool Stores> void decodeRows(Decoder &decoder) {
  decoder.require(decoder.take("m8n8") && decoder.take("b16"));
  Op op = takeAddress(decoder, Stores ? 0 : 1);
  const std::span<const ptx::Operand> matrices = decoder.parts(Stores ? 1 : 0);
  decoder.require(matrices.size() == 1U << decoder.takeOne({"x1", "x2", "x4"}));
  for (const ptx::Operand &matrix : matrices)
    op.slots[++op.count] =
        Stores ? decoder.source(matrix, Type::B32) : decoder.destination(matrix, Type::B32);
  op.run = decoder.take("trans") ? widestVectorized<moveRows<Stores, true>>()
                                 : widestVectorized<moveRows<Stores, false>>();
  decoder.emitForWholeWarp(op);
}

void transpose(const Op &op, Warp &warp) {
  warp.write(op.slots[0], transposedHalves(warp.lanes<uint32_t>(op.slots[1])));
}

void decodeTranspose(Decoder &decoder) {
  decoder.require(decoder.take("m8n8") && decoder.take("trans") && decoder.take("b16"));
  decoder.emitForWholeWarp(
      {widestVectorized<transpose>(), {decoder.destination(0, Type::B32), decoder.source(1, Type::B32)}});
}

constexpr Implementation opcodes[] = {
    {Opcode::Mma, decodeMatrixProduct, true},    {Opcode::Wmma, decodeWarpMatrix, true},
    {Opcode::LdMatrix, decodeRows<false>, true}, {Opcode::StMatrix, decodeRows<true>, true},
    {Opcode::MovMatrix, decodeTranspose, true},
};

} // namespace

Family matrixFamily() { return opcodes; }

} // namespace hone::emulator
