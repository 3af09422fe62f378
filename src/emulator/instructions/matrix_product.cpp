#include "emulator/instructions/matrix_product.h"

#include "emulator/instructions/small_float.h"
#include "emulator/instructions/sparse_matrix.h"

namespace hone::emulator {
namespace {

using Role = Fragment::Role;

struct MmaOperands {
  TileProduct tiles;
  std::optional<SparseMatrix> sparse;
  Rounding rounding;
};

void multiply(const Op &op, Warp &warp) {
  const auto &[tiles, sparse, rounding] = detailOf<MmaOperands>(op);
  if (sparse)
    sparse->expand(warp, tiles);
  if (rounding != Rounding::Nearest)
    setHostRounding(rounding);
  tiles.run(warp);
  if (rounding != Rounding::Nearest)
    setHostRounding(Rounding::Nearest);
}

/// An operand of mma.m8n8k4 on f16. It makes four products, each in two groups of four lanes that are 16
/// apart, and has no tiles.
struct QuadPairOperand {
  std::vector<Slot> registers;
  bool ofHalves;
  /// For a factor: whether a lane's elements lie along k.
  bool alongK;

  double value(const Warp &warp, unsigned lane, unsigned index) const {
    return ofHalves ? Half::widen(warp.read<uint32_t>(registers[index / 2], lane) >> index % 2 * 16)
                    : warp.read<float>(registers[index], lane);
  }
  /// Of the same product as `lane`, in a row of A or a column of B.
  double factor(const Warp &warp, unsigned lane, unsigned line, unsigned k) const {
    const unsigned first = (lane & 12) + line / 4 * 16;
    return alongK ? value(warp, first + line % 4, k) : value(warp, first + k, line % 4);
  }
  double sum(const Warp &warp, unsigned lane, unsigned row, unsigned column) const {
    const unsigned first = (lane & 12) + row / 4 * 16;
    return ofHalves ? value(warp, first + row % 4, column)
                    : value(warp, first + (row & 1) + (column & 2), (row & 2) + (column & 5));
  }
};

void multiplyInQuadPairs(const Op &op, Warp &warp) {
  const auto &[d, a, b, c] = detailOf<std::array<QuadPairOperand, 4>>(op);
  std::array<Lanes<uint32_t>, 8> results{};
  for (unsigned lane = 0; lane < warpSize; ++lane)
    for (unsigned index = 0; index < results.size(); ++index) {
      const unsigned row = lane / 16 * 4 + (d.ofHalves ? lane % 4 : (lane & 1) + (index & 2)),
                     column = d.ofHalves ? index : (index & 5) + (lane & 2);
      double sum = c.sum(warp, lane, row, column);
      for (unsigned k = 0; k < 4; ++k)
        sum += a.factor(warp, lane, row, k) * b.factor(warp, lane, column, k);
      if (d.ofHalves)
        results[index / 2][lane] |= Half::narrow(floatForNarrowing(sum)) << index % 2 * 16;
      else
        results[index][lane] = toWord(canonical(static_cast<float>(sum)));
    }
  for (size_t index = 0; index < d.registers.size(); ++index)
    warp.write(d.registers[index], results[index]);
}

void decodeQuadPairs(Decoder &decoder, std::span<const Element> types, const bool (&columnMajor)[2]) {
  std::array<QuadPairOperand, 4> operands;
  for (size_t position = 0; position < operands.size(); ++position) {
    QuadPairOperand &operand = operands[position];
    operand = {.ofHalves = types[position] == Element::F16,
               .alongK = position == 1 ? !columnMajor[0] : columnMajor[1]};
    for (const ptx::Operand &part : decoder.parts(position))
      operand.registers.push_back(position == 0 ? decoder.destination(part, ptx::Type::B32)
                                                : decoder.source(part, ptx::Type::B32));
    const bool isFactor = position == 1 || position == 2;
    decoder.require((operand.ofHalves || (!isFactor && types[position] == Element::F32)) &&
                    operand.registers.size() == (isFactor           ? 2
                                                 : operand.ofHalves ? 4
                                                                    : 8));
  }
  decoder.emitForWholeWarp({.run = multiplyInQuadPairs, .immediate = decoder.keep(std::move(operands))});
}

} // namespace

void decodeMatrixProduct(Decoder &decoder) {
  const MatrixShape shape = MatrixShape::take(decoder);
  const bool columnMajor[] = {takeColumnMajor(decoder), takeColumnMajor(decoder)};
  std::vector<Element> types;
  while (const std::optional<Element> type = takeElement(decoder))
    types.push_back(*type);
  if (types.size() == 2) // wmma names only D and C when the factors are f16.
    types.insert(types.begin() + 1, 2, Element::F16);
  decoder.require(types.size() == 4);
  if (shape == MatrixShape{8, 8, 4} && types[1] == Element::F16)
    return decodeQuadPairs(decoder, types, columnMajor);

  const bool isSparse = decoder.takeAny({"sp", "sp::ordered_metadata"}).has_value();
  const bool saturates = decoder.take("satfinite");
  const bool differs = types[1] == Element::B1 && decoder.take("popc") && decoder.takeOne({"and", "xor"});
  const Rounding rounding = takeRounding(decoder);
  const auto fragment = [&](size_t position, Role role) {
    const MatrixShape own{shape.m, shape.n, isSparse && role == Role::A ? shape.k / 2 : shape.k};
    return Fragment::ofOperand(decoder, position, position == 0, role, own, types[position]);
  };
  MmaOperands product{.tiles = {fragment(0, Role::C), fragment(1, Role::A), fragment(2, Role::B),
                                fragment(3, Role::C), saturates, differs},
                      .rounding = rounding};
  TileProduct &tiles = product.tiles;
  if (isSparse)
    product.sparse = SparseMatrix::take(decoder, 4, tiles.a, shape, tiles);
  if (tiles.d.isTransposed)
    std::swap(tiles.a, tiles.b);
  tiles.validate(decoder);
  decoder.emitForWholeWarp({.run = multiply, .immediate = decoder.keep(std::move(product))});
}

} // namespace hone::emulator
