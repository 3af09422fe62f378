#include "emulator/decode/decoder.h"

#include "support/error.h"

namespace hone::emulator {
namespace {

using ptx::Type;

/// `immediate` points to the message.
void refuse(const Op &op, Warp &warp) {
  if (warp.active != 0)
    throw Error(*reinterpret_cast<const std::string *>(op.immediate));
}

void enterGuard(const Op &op, Warp &warp) {
  warp.active &= trueLanes(warp.lanes<bool>(op.slots[0])) ^ (op.mode ? allLanes : 0);
}

void leaveGuard(const Op &, Warp &warp) { warp.active = warp.converged; }

} // namespace

Decoder::Decoder(const PtxRoutine &routine, KernelLinkage &linkage, RegisterFile &registers,
                 std::span<const unsigned> blockOf, const ptx::Instruction &instruction, BasicBlock &block)
    : routine_(routine), linkage_(linkage), registers_(registers), blockOf_(blockOf),
      instruction_(instruction), block_(block), modifiers_(instruction.modifiers) {}

void Decoder::decode(void (*emitOps)(Decoder &)) {
  const size_t firstOp = block_.ops.size();
  try {
    emitOps(*this);
    require(modifiers_.empty() && (epilogue_.empty() || block_.end.kind == Terminator::Kind::Continue));
    block_.ops.insert(block_.ops.end(), epilogue_.begin(), epilogue_.end());
  } catch (const Error &error) {
    block_.ops.resize(firstOp);
    block_.end = {};
    emit({.run = refuse,
          .immediate = reinterpret_cast<intptr_t>(&linkage_.kernel.refusals.emplace_back(error.what()))});
  }

  if (!instruction_.guard)
    return;
  const Slot guard = registers_.slotOf(instruction_.guard->index);
  if (block_.end.kind != Terminator::Kind::Continue) {
    block_.end.guard = guard;
    block_.end.guardNegated = instruction_.guard->negated;
    return;
  }
  block_.ops.insert(block_.ops.begin() + firstOp,
                    {.run = vectorized<enterGuard>(), .slots = {guard}, .mode = instruction_.guard->negated});
  emit({.run = leaveGuard});
}

void Decoder::unsupported(std::string_view reason) const {
  fail("the emulator does not support the instruction {}{}{}", instruction_.spelling(),
       reason.empty() ? "" : " ", reason);
}

bool Decoder::take(std::string_view modifier) {
  const auto found = std::ranges::find(modifiers_, modifier);
  if (found == modifiers_.end())
    return false;
  modifiers_.erase(found);
  return true;
}

std::optional<unsigned> Decoder::takeAny(std::initializer_list<std::string_view> choices) {
  for (const std::string_view &choice : choices)
    if (take(choice))
      return &choice - choices.begin();
  return std::nullopt;
}

unsigned Decoder::takeOne(std::initializer_list<std::string_view> choices) {
  const std::optional<unsigned> choice = takeAny(choices);
  require(choice.has_value());
  return *choice;
}

std::optional<unsigned> Decoder::takeNext(std::span<const std::string_view> choices) {
  const auto found = std::ranges::find_first_of(modifiers_, choices);
  if (found == modifiers_.end())
    return std::nullopt;
  const unsigned position = std::ranges::find(choices, *found) - choices.begin();
  modifiers_.erase(found);
  return position;
}

void Decoder::takeAll(std::string_view prefix) {
  std::erase_if(modifiers_, [&](std::string_view modifier) { return modifier.starts_with(prefix); });
}

Type Decoder::takeType() {
  for (const std::string_view modifier : modifiers_)
    if (const std::optional<Type> type = ptx::typeNamed(modifier)) {
      take(modifier);
      return *type;
    }
  unsupported();
}

ptx::Space Decoder::takeSpace() {
  for (const std::string_view modifier : modifiers_)
    if (const std::optional<ptx::Space> space = ptx::spaceNamed(modifier)) {
      take(modifier);
      return *space;
    }
  return ptx::Space::Generic;
}

Type Decoder::withoutBitTypes(Type type) {
  switch (type) {
  case Type::B8:
    return Type::U8;
  case Type::B16:
    return Type::U16;
  case Type::B32:
    return Type::U32;
  case Type::B64:
    return Type::U64;
  default:
    return type;
  }
}

Slot Decoder::compute(const Computation &computation, std::initializer_list<Slot> sources) {
  std::array<Slot, 5> slots{temporary(computation.types[0])};
  std::ranges::copy(sources, slots.begin() + 1);
  emit(computation, slots);
  return slots[0];
}

Slot Decoder::apply(const Computation &computation) {
  require(operandCount() == computation.types.size());
  std::array<Slot, 5> slots{destination(0, computation.types[0])};
  for (size_t position = 1; position < operandCount(); ++position)
    slots[position] = source(position, computation.types[position]);
  emit(computation, slots);
  return slots[0];
}

void Decoder::copy(Slot to, Slot from, Type type) {
  emit(forWord(type, []<class T> { return lanewise<resize<T>>(); }), {to, from});
}

void Decoder::emitForWholeWarp(const Op &op) {
  require(take("sync"));
  take("aligned");
  Terminator &end = endBlock(Terminator::Kind::Collective);
  end.selector = constant(allLanes);
  end.completion = op;
}

Terminator &Decoder::endBlock(Terminator::Kind kind) {
  block_.end.kind = kind;
  return block_.end;
}

void Decoder::observeEnd(const Op &op) {
  if (block_.end.kind != Terminator::Kind::Continue)
    block_.end.observation = op;
}

} // namespace hone::emulator
