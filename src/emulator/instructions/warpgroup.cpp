// wgmma. Each warp of the four makes its 16 rows of a product at once, which is one of the orders that a GPU
// may choose. The four meet at wgmma.wait_group, as one thread often releases a buffer for all of them.

#include "emulator/instructions/families.h"
#include "emulator/instructions/footprint.h"
#include "emulator/instructions/sparse_matrix.h"
#include "emulator/machine/tensor_map.h"

namespace hone::emulator {
namespace {

using ptx::Space;
using ptx::Type;
using Role = Fragment::Role;

constexpr unsigned rowsOfWarp = 16, mostColumns = 256;

/// A matrix in shared memory, as a descriptor lays it out.
class SharedMatrix {
public:
  SharedMatrix(uint64_t descriptor, bool isTransposed)
      : start_(offsetAt(descriptor, 0)), firstLine_(descriptor >> 49 & 7) {
    constexpr unsigned spans[] = {tileRowBytes, 128, 64, 32};
    const uint32_t leading = offsetAt(descriptor, 16), stride = offsetAt(descriptor, 32);
    span_ = spans[descriptor >> 62];
    const bool isSwizzled = span_ != tileRowBytes;
    tilesInSpan_ = isTransposed ? span_ / tileRowBytes : 1;
    downwards_ = isSwizzled && isTransposed ? leading : stride;
    alongK_ = !isSwizzled ? leading : isTransposed ? stride : tileRowBytes;
  }

  /// A tile has 8 lines of 16 bytes. `down` counts tiles along m or n, and `across` along k.
  uint32_t addressOf(unsigned down, unsigned across, unsigned line) const {
    const uint32_t offset = down / tilesInSpan_ * downwards_ + down % tilesInSpan_ * tileRowBytes +
                            across * alongK_ + line * span_;
    return swizzled(start_ + offset, span_, firstLine_) & addressMask;
  }

private:
  static constexpr uint32_t addressMask = 0x3ffff;

  static uint32_t offsetAt(uint64_t descriptor, unsigned bit) { return descriptor >> bit << 4 & addressMask; }

  uint32_t start_, firstLine_, span_, tilesInSpan_, downwards_, alongK_;
};

/// A factor that a descriptor names, and the temporaries that it is loaded into.
struct SharedFactor {
  Fragment tiles;
  Slot descriptor;
  /// Whether m or n, and not k, is contiguous.
  bool isTransposed;

  void load(Warp &warp, unsigned firstTile, bool isCounted) const;
};

void SharedFactor::load(Warp &warp, unsigned firstTile, bool isCounted) const {
  const unsigned lane = firstLane(warp.active);
  const SharedMatrix matrix(warp.read<uint64_t>(descriptor, lane), isTransposed);
  const std::span<std::byte> bank = warp.block->bank(Space::Shared);
  const uint32_t origin = warp.block->originOf(Space::Shared);
  std::vector<std::byte *> checked;
  withWidestSimd([&] {
    for (unsigned down = 0, tile = 0; down < tiles.down; ++down)
      for (unsigned across = 0; across < tiles.across; ++across) {
        std::array<uint64_t, tileRows> addresses;
        std::array<std::byte *, tileRows> lines;
        for (unsigned line = 0; line < tileRows; ++line) {
          const uint32_t address = addresses[line] = matrix.addressOf(firstTile + down, across, line);
          lines[line] = address >= origin && address - origin + tileRowBytes <= bank.size()
                            ? &bank[address - origin]
                            : locateRange(warp, lane, Space::Shared, address, tileRowBytes, tileRowBytes);
        }
        const auto contents =
            readLines<Lanes<uint32_t>, tileRows>([&](unsigned line) { return lines[line]; });
        warp.lanes<uint32_t>(tiles.registers[tile++]) = isTransposed ? transposedHalves(contents) : contents;
        if (warp.observer)
          checked.insert(checked.end(), lines.begin(), lines.end());
        if (warp.meter && isCounted)
          countAccess(warp, Space::Shared, Meter::Access::Load, {addresses, tileRowBytes}, tileRowBytes);
      }
  });
  if (warp.observer)
    warp.observer->readFactor(warp, checked, tileRowBytes);
}

struct WgmmaOperands {
  TileProduct tiles;
  /// Empty if A is in registers.
  std::optional<SharedFactor> a;
  SharedFactor b;
  std::optional<SparseMatrix> sparse;
  Slot addsD;
};

void multiply(const Op &op, Warp &warp) {
  const auto &[tiles, a, b, sparse, addsD] = detailOf<WgmmaOperands>(op);
  const unsigned place = warp.index % warpsInGroup;
  if (a)
    a->load(warp, place * rowsOfWarp / tileRows, true);
  // The hardware reads B once for all four.
  b.load(warp, 0, place == 0);
  if (sparse)
    sparse->expand(warp, tiles);
  tiles.run(warp, warp.read<uint32_t>(addsD, firstLane(warp.active)) & 1);
}

/// One warp's part.
MatrixShape takeShape(Decoder &decoder, unsigned k) {
  for (unsigned n = tileRows; n <= mostColumns; n += tileRows)
    if (decoder.take(fmt::format("m{}n{}k{}", warpsInGroup * rowsOfWarp, n, k)))
      return {rowsOfWarp, n, k};
  decoder.unsupported();
}

void decodeProduct(Decoder &decoder) {
  const std::optional<Element> d = takeElement(decoder), a = takeElement(decoder), b = takeElement(decoder);
  decoder.require(b && *a != Element::F64);
  const bool isSparse = decoder.take("sp");
  const unsigned storedK = 2 * tileWidthOf(*a);
  const MatrixShape shape = takeShape(decoder, isSparse ? 2 * storedK : storedK),
                    stored{shape.m, shape.n, storedK};
  decoder.require(*a != Element::B1 || (decoder.take("and") && decoder.take("popc")));

  // d, a, b{, metadata, selector}, scale-d{, scale-a, scale-b{{, transpose-a}, transpose-b}}
  size_t next = isSparse ? 5 : 3;
  const Slot addsD = decoder.source(next++, Type::Pred);
  const auto takeImmediate = [&](bool isThere, int64_t value) {
    decoder.require(!isThere || decoder.operand(next).isImmediate());
    return isThere && static_cast<int64_t>(decoder.operand(next++).value) == value;
  };
  const bool aIsShared = decoder.operand(1).kind != ptx::Operand::Kind::List, ofHalves = bitsOf(*a) == 16;
  const bool negatesA = takeImmediate(*d != Element::S32, -1),
             negatesB = takeImmediate(*d != Element::S32, -1);
  const bool transposesA = takeImmediate(ofHalves && aIsShared, 1), transposesB = takeImmediate(ofHalves, 1);
  decoder.require(next == decoder.operandCount());

  const Fragment sums = Fragment::ofOperand(decoder, 0, true, Role::C, shape, *d);
  const Fragment left = aIsShared ? Fragment::ofTemporaries(decoder, Role::A, stored, *a)
                                  : Fragment::ofOperand(decoder, 1, false, Role::A, stored, *a);
  const Fragment right = Fragment::ofTemporaries(decoder, Role::B, shape, *b);
  WgmmaOperands product{.tiles = {.d = sums,
                                  .a = left,
                                  .b = right,
                                  .c = sums,
                                  .saturates = decoder.take("satfinite"),
                                  .negates = negatesA != negatesB},
                        .b = {right, decoder.source(2, Type::U64), transposesB},
                        .addsD = addsD};
  if (aIsShared)
    product.a = {left, decoder.source(1, Type::U64), transposesA};
  if (isSparse)
    product.sparse = SparseMatrix::take(decoder, 3, left, shape, product.tiles);
  product.tiles.validate(decoder);
  decoder.emitForWholeWarp({.run = multiply, .immediate = decoder.keep(std::move(product))});
}

void findBarrier(const Op &op, Warp &warp) {
  warp.write(op.slots[0], broadcast<uint32_t>(namedBarriers + warp.index / warpsInGroup));
}

void decodeWarpgroup(Decoder &decoder) {
  if (decoder.take("mma_async"))
    return decodeProduct(decoder);
  decoder.require(decoder.take("sync") && decoder.take("aligned"));
  if (decoder.takeAny({"fence", "commit_group"}))
    return;
  decoder.require(decoder.take("wait_group") && decoder.operand(0).isImmediate());
  const Slot barrier = decoder.temporary(Type::U32);
  decoder.emit({findBarrier, {barrier}});
  Terminator &end = decoder.endBlock(Terminator::Kind::Barrier);
  end.selector = barrier;
  end.threadCount = decoder.constant(warpsInGroup * warpSize);
}

constexpr Implementation opcodes[] = {{Opcode::Wgmma, decodeWarpgroup, true}};

} // namespace

Family warpgroupFamily() { return opcodes; }

} // namespace hone::emulator
