#include "emulator/instructions/memory_order.h"

namespace hone::emulator {
namespace {

template <class W> void poll(const Op &op, Warp &warp) {
  if (warp.active != 0) {
    const unsigned lane = firstLane(warp.active);
    warp.spinning.notePoll(std::rotl(addressOfLane(op, warp, lane), 29) + warp.read<W>(op.slots[1], lane));
  }
}

} // namespace

bool takeOrderAndHints(Decoder &decoder) {
  const bool strong =
      decoder.takeAny({"volatile", "relaxed", "acquire", "release", "acq_rel", "cg", "cv"}).has_value();
  decoder.takeAny({"weak", "mmio"});
  decoder.takeAny({"cta", "cluster", "gpu", "sys"});
  decoder.takeAny({"ca", "cs", "lu", "wb", "wt"});
  decoder.take("nc");
  decoder.takeAll("L1::");
  decoder.takeAll("L2::");
  return strong;
}

Op takeAddress(Decoder &decoder, size_t position) {
  const ptx::Space named = decoder.takeSpace();
  const Decoder::Address address = decoder.address(position, named);
  return {.slots = {address.base},
          .immediate = address.offset,
          .space = address.space,
          .mode = static_cast<uint8_t>((address.wide ? WideBase : 0) |
                                       (named == ptx::Space::Param ? Uncounted : 0))};
}

std::span<const ptx::Operand> takeElements(Decoder &decoder, size_t position) {
  const std::optional<unsigned> vector = decoder.takeAny({"v2", "v4", "v8"});
  const std::span<const ptx::Operand> elements = decoder.parts(position);
  decoder.require(elements.size() == (vector ? 2U << *vector : 1));
  return elements;
}

void emitPoll(Decoder &decoder, const Op &access, Slot value, ptx::Type type) {
  Op op = access;
  op.run = Decoder::forWord(type, []<class W> { return Handler{poll<W>}; });
  op.slots[1] = value;
  decoder.emit(op);
}

} // namespace hone::emulator
