// The instructions that change and copy tensor maps.

#include "emulator/machine/tensor_map.h"

#include "emulator/instructions/families.h"
#include "emulator/instructions/memory_order.h"

namespace hone::emulator {
namespace {

using ptx::Space;
using ptx::Type;

TensorMap &accessMap(Warp &warp, unsigned lane, Space space, uint64_t address, bool stores) {
  std::byte *bytes = locateRange(warp, lane, space, address, TensorMap::bytes, TensorMap::alignment);
  warp.spinning.progress += stores;
  if (warp.observer)
    warp.observer->accessPiece(warp, lane, {bytes, TensorMap::bytes}, stores);
  if (warp.meter)
    countAccess(warp, space == Space::Generic ? spaceOf(address) : space,
                stores ? Meter::Access::Store : Meter::Access::Load, {{&address, 1}, chunkBytes}, chunkBytes);
  return *reinterpret_cast<TensorMap *>(bytes);
}

/// A value that is too large for its field must not become a valid one.
template <class T> void setClamped(T &field, uint64_t value) {
  field = static_cast<T>(std::min<uint64_t>(value, (uint64_t{1} << 8 * sizeof(T)) - 1));
}

struct Field {
  std::string_view name;
  /// For one that each dimension has, how many there are.
  unsigned count;
  void (*set)(TensorMap &map, unsigned index, uint64_t value);
};

constexpr unsigned dimensions = TensorMap::mostDimensions;
constexpr Field fields[] = {
    {"global_address", 0, [](auto &map, unsigned, uint64_t value) { map.address = value; }},
    {"rank", 0, [](auto &map, unsigned, uint64_t value) { setClamped(map.lastDimension, value); }},
    {"box_dim", dimensions,
     [](auto &map, unsigned index, uint64_t value) { setClamped(map.box[index], value); }},
    {"global_dim", dimensions, [](auto &map, unsigned index, uint64_t value) { map.sizes[index] = value; }},
    // The hardware keeps no low bits.
    {"global_stride", dimensions - 1,
     [](auto &map, unsigned index, uint64_t value) { map.strides[index] = value / chunkBytes * chunkBytes; }},
    {"element_stride", dimensions,
     [](auto &map, unsigned index, uint64_t value) { setClamped(map.steps[index], value); }},
    {"elemtype", 0, [](auto &map, unsigned, uint64_t value) { setClamped(map.element, value); }},
    {"interleave_layout", 0, [](auto &map, unsigned, uint64_t value) { setClamped(map.interleave, value); }},
    {"swizzle_mode", 0, [](auto &map, unsigned, uint64_t value) { setClamped(map.swizzle, value); }},
    {"fill_mode", 0, [](auto &map, unsigned, uint64_t value) { setClamped(map.fillsNan, value); }},
};

/// The slots are the address, the value and the place in `fields`, and `count` is the dimension.
template <class W> void replace(const Op &op, Warp &warp) {
  forEachLane(warp.active, [&](unsigned lane) {
    fields[warp.read<uint32_t>(op.slots[2], lane)].set(
        accessMap(warp, lane, op.space, addressOfLane(op, warp, lane), true), op.count,
        warp.read<W>(op.slots[1], lane));
  });
}

void decodeReplace(Decoder &decoder) {
  decoder.require(decoder.take("tile") && decoder.take("b1024"));
  const Field *field =
      std::ranges::find_if(fields, [&](const Field &each) { return decoder.take(each.name); });
  decoder.require(field != std::end(fields));
  Op op = takeAddress(decoder, 0);
  if (field->count != 0) {
    decoder.require(decoder.operand(1).isImmediate() && decoder.operand(1).value < field->count);
    op.count = decoder.operand(1).value;
  }
  const Type type = decoder.takeType();
  op.run = Decoder::forWord(type, []<class W> { return Handler{replace<W>}; });
  op.slots[1] = decoder.source(field->count != 0 ? 2 : 1, type);
  op.slots[2] = decoder.constant<uint32_t>(field - fields);
  decoder.emit(op);
}

/// `immediate` points to the addresses of the copy and the original.
void copyToGlobal(const Op &op, Warp &warp) {
  const auto &[to, from] = detailOf<std::array<AddressOperand, 2>>(op);
  const unsigned lane = firstLane(warp.active);
  const TensorMap &original = accessMap(warp, lane, from.space, from.of(warp, lane), false);
  accessMap(warp, lane, to.space, to.of(warp, lane), true) = original;
}

void decodeTensorMap(Decoder &decoder) {
  if (decoder.takeOne({"cp_fenceproxy", "replace"}))
    return decodeReplace(decoder);
  takeOrderAndHints(decoder);
  const std::array addresses{decoder.address(0, decoder.takeSpace()),
                             decoder.address(1, decoder.takeSpace())};
  decoder.require(decoder.take("tensormap::generic") && decoder.operand(2).value == TensorMap::bytes);
  decoder.emitForWholeWarp({.run = copyToGlobal, .immediate = decoder.keep(addresses)});
}

constexpr Implementation opcodes[] = {{Opcode::TensorMap, decodeTensorMap, true}};

} // namespace

Family tensorMapFamily() { return opcodes; }

} // namespace hone::emulator
