// The PTX ISA gives the layouts of mma and wgmma. It leaves wmma's open, but programs index fragments; these
// are the ones that ptxas's machine code has for sm_75 to sm_90.

#include "emulator/instructions/matrix_fragments.h"

namespace hone::emulator {
namespace {

using Role = Fragment::Role;

ptx::Type registerTypeOf(Element element) {
  return element == Element::F64 ? ptx::Type::F64 : ptx::Type::B32;
}

/// With no registers yet.
Fragment factor(const Decoder &decoder, Role role, MatrixShape shape, Element element) {
  decoder.require(shape.k % tileWidthOf(element) == 0);
  return {element, role == Role::B, (role == Role::B ? shape.n : shape.m) / tileRows,
          shape.k / tileWidthOf(element)};
}

Fragment accumulator(MatrixShape shape, Element element, bool isTransposed) {
  if (isTransposed)
    std::swap(shape.m, shape.n);
  return {element, isTransposed, shape.m / tileRows, shape.n / tileRows};
}

} // namespace

std::optional<Element> takeElement(Decoder &decoder) {
  constexpr std::string_view names[] = {"f16", "bf16", "tf32", "f32", "f64", "e4m3", "e5m2",
                                        "s32", "s8",   "u8",   "s4",  "u4",  "b1"};
  const std::optional<unsigned> position = decoder.takeNext(names);
  return position ? std::optional(static_cast<Element>(*position)) : std::nullopt;
}

bool takeColumnMajor(Decoder &decoder) {
  constexpr std::string_view layouts[] = {"row", "col"};
  const std::optional<unsigned> layout = decoder.takeNext(layouts);
  decoder.require(layout.has_value());
  return *layout;
}

MatrixShape MatrixShape::take(Decoder &decoder) {
  constexpr MatrixShape shapes[] = {{8, 8, 4},    {8, 8, 16},   {8, 8, 32},  {8, 8, 128}, {16, 8, 4},
                                    {16, 8, 8},   {16, 8, 16},  {16, 8, 32}, {16, 8, 64}, {16, 8, 128},
                                    {16, 8, 256}, {16, 16, 16}, {16, 16, 8}, {8, 32, 16}, {32, 8, 16}};
  for (const MatrixShape &shape : shapes)
    if (decoder.take(fmt::format("m{}n{}k{}", shape.m, shape.n, shape.k)))
      return shape;
  decoder.unsupported();
}

Fragment Fragment::ofOperand(Decoder &decoder, size_t position, bool isResult, Role role, MatrixShape shape,
                             Element element) {
  const bool onTuring = decoder.kernel().arch == 75;
  // The hardware computes an 8 × 32 product as its transpose.
  const bool wide = shape.m == 8 && shape.n == 32;
  Fragment fragment = role == Role::C
                          ? accumulator(shape, element, wide && !(onTuring && element == Element::S32))
                          : factor(decoder, role, shape, element);
  const unsigned perTile = role == Role::C && element != Element::F16 ? 2 : 1;
  const size_t needed = size_t{fragment.down} * fragment.across * perTile;

  constexpr size_t paddedRegisters = 8;
  std::vector<Slot> given;
  for (const ptx::Operand &part : decoder.parts(position))
    given.push_back(isResult ? decoder.destination(part, registerTypeOf(element))
                             : decoder.source(part, registerTypeOf(element)));
  const bool padded =
      decoder.opcode() == Opcode::Wmma && element == Element::F16 && given.size() == paddedRegisters;
  if (given.size() < needed || (given.size() != needed && !padded))
    decoder.unsupported("with that number of registers");

  // The instruction lists so many tiles downwards before it goes across.
  const unsigned stacked = role == Role::C            ? fragment.down
                           : role == Role::B && !wide ? 1
                                                      : std::min(fragment.down, 2U);
  for (unsigned row = 0; row < fragment.down; ++row)
    for (unsigned column = 0; column < fragment.across; ++column)
      for (unsigned part = 0; part < perTile; ++part)
        fragment.registers.push_back(
            given[((row / stacked * fragment.across + column) * stacked + row % stacked) * perTile + part]);
  for (size_t index = needed; index < given.size(); ++index)
    fragment.repeats.emplace_back(given[index], given[index % needed]);
  return fragment;
}

Fragment Fragment::ofTemporaries(Decoder &decoder, Role role, MatrixShape shape, Element element) {
  Fragment fragment = factor(decoder, role, shape, element);
  for (unsigned tile = 0; tile < fragment.down * fragment.across; ++tile)
    fragment.registers.push_back(decoder.temporary(registerTypeOf(element)));
  return fragment;
}

} // namespace hone::emulator
