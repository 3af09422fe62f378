#include "emulator/decode/decoder.h"

#include "emulator/decode/special_registers.h"
#include "emulator/machine/addressing.h"
#include "protocol/naming.h"
#include "ptx/constants.h"
#include "support/error.h"

namespace hone::emulator {
namespace {

using Kind = ptx::Operand::Kind;
using ptx::Space;
using ptx::Type;

template <class W> W flipBits(W value, W bits) { return value ^ bits; }

/// The bits in which a value differs from its opposite. An instruction on integers negates by itself.
uint64_t negationOf(Type type) {
  if (type == Type::F16x2 || type == Type::BF16x2)
    return 0x80008000;
  return ptx::isFloat(type) ? uint64_t{1} << (8 * ptx::sizeOf(type) - 1) : type == Type::Pred;
}

void frameAddress(const Op &op, Warp &warp) {
  warp.write(op.slots[0], broadcast<uint64_t>(warp.stack.base() + op.immediate));
}

} // namespace

const ptx::Operand &Decoder::operand(size_t position) const {
  if (position >= operandCount())
    unsupported("with so few operands");
  return instruction_.operands[position];
}

std::span<const ptx::Operand> Decoder::parts(size_t position) const {
  const ptx::Operand &whole = operand(position);
  if (whole.kind != Kind::List)
    return {&whole, 1};
  require(!whole.elements.empty());
  return whole.elements;
}

unsigned Decoder::sizeOfRegister(const ptx::Operand &operand) const {
  const unsigned bytes = ptx::sizeOf(routine_.body.registers[operand.index]);
  if (bytes > sizeof(uint64_t))
    unsupported("with a 128-bit register");
  return bytes;
}

Slot Decoder::resized(Slot value, unsigned bytes, Type type) {
  if (bytes == 8 && ptx::sizeOf(type) < 8)
    return compute(lanewise<resize<uint32_t, uint64_t>>(), {value});
  if (bytes < 8 && ptx::sizeOf(type) == 8)
    return compute(lanewise<resize<uint64_t, uint32_t>>(), {value});
  return value;
}

Slot Decoder::source(const ptx::Operand &operand, Type type) {
  const auto literal = [&](uint64_t bits) {
    return forWord(type, [&]<class T> { return constant(static_cast<T>(bits)); });
  };
  if (operand.isImmediate())
    return literal(ptx::immediateBits(operand, type) ^ (operand.negated ? negationOf(type) : 0));
  if (operand.kind == Kind::Register && operand.value == 0) {
    const Slot slot = resized(registers_.slotOf(operand.index), sizeOfRegister(operand), type);
    if (!operand.negated)
      return slot;
    if (type == Type::F64)
      return compute(lanewise<negated<double>>(), {slot});
    return forWord(type, [&]<class W> {
      return compute(lanewise<flipBits<W>>(), {slot, constant(static_cast<W>(negationOf(type)))});
    });
  }
  if (operand.kind == Kind::SpecialRegister) {
    const SpecialValue special = readSpecialRegister(*this, operand);
    return resized(special.slot, special.bytes, type);
  }
  if (operand.kind == Kind::List && operand.elements.size() == 1)
    return source(operand.elements[0], type);
  const Location location = locationOf(operand);
  return location.inFrame ? resized(addressOf(location), 8, type) : literal(location.address);
}

Slot Decoder::destination(const ptx::Operand &operand, Type type) {
  if (operand.kind == Kind::Ignored)
    return temporary(type);
  if (operand.kind == Kind::List && operand.elements.size() == 1)
    return destination(operand.elements[0], type);
  if (operand.kind != Kind::Register || (sizeOfRegister(operand) < 8 && ptx::sizeOf(type) >= 8))
    unsupported("with that destination");
  const Slot slot = registers_.slotOf(operand.index);
  if (sizeOfRegister(operand) < 8 || ptx::sizeOf(type) == 8)
    return slot;
  const Slot narrow = temporary(type);
  const Computation widen =
      ptx::isSigned(type) ? lanewise<resize<int64_t, int32_t>>() : lanewise<resize<uint64_t, uint32_t>>();
  epilogue_.push_back({widen.run, {slot, narrow}});
  return narrow;
}

std::array<Slot, 2> Decoder::halves(size_t position) {
  const ptx::Operand &whole = operand(position);
  require(whole.kind == Kind::Register && routine_.body.registers[whole.index] == Type::B128);
  const Slot low = registers_.slotOf(whole.index);
  return {low, {low.location + static_cast<intptr_t>(sizeof(Lanes<uint64_t>))}};
}

const Symbol &Decoder::symbolOf(const ptx::Operand &name) const {
  if (name.kind != Kind::Symbol)
    unsupported("with those operands");
  const Symbol *symbol = linkage_.resolve(*routine_.module, name.name);
  if (!symbol)
    fail("neither the program's PTX nor the emulator defines {}", protocol::identifyEntry(name.name).name);
  return *symbol;
}

Decoder::Location Decoder::locationOf(const ptx::Operand &name) const {
  const Symbol *symbol = name.kind == Kind::Variable ? nullptr : &symbolOf(name);
  const ptx::Variable *variable = symbol ? symbol->variable : &routine_.body.variables[name.index];
  if (const auto found = linkage_.placements.find(variable); found != linkage_.placements.end()) {
    const auto &[space, object] = found->second;
    // A kernel's frame starts at the origin.
    const bool inFrame = space == Space::Local && !routine_.function->isKernel;
    return {space, (inFrame ? 0 : kernel().origins[space]) + object.offset + name.value, inFrame};
  }
  if (!symbol)
    unsupported("with a global or constant variable that is declared inside a function");
  if (variable && variable->space != Space::Global && variable->space != Space::Const)
    unsupported("with a local or parameter variable that is declared outside a function");
  return {variable ? variable->space : Space::Global, symbol->address + name.value};
}

Slot Decoder::addressOf(const Location &location) {
  if (!location.inFrame)
    return constant(location.address);
  const Slot slot = temporary(Type::U64);
  emit({.run = vectorized<frameAddress>(),
        .slots = {slot},
        .immediate = static_cast<int64_t>(location.address)});
  return slot;
}

Decoder::Address Decoder::address(const ptx::Operand &whole, Space space) {
  require(whole.kind == Kind::Address && whole.elements.size() == 1);
  const ptx::Operand &base = whole.elements[0];
  const auto offset = static_cast<int64_t>(whole.value);
  if (base.kind != Kind::Variable && base.kind != Kind::Symbol) {
    if (space == Space::Param && !routine_.function->isKernel)
      space = Space::Local;
    const bool wide = space == Space::Global || space == Space::Generic ||
                      (base.kind == Kind::Register && sizeOfRegister(base) == 8);
    return {space, source(base, wide ? Type::U64 : Type::U32), wide, offset};
  }
  const Location location = locationOf(base);
  require(space == location.space || space == Space::Generic || space == Space::Param);
  if (location.inFrame || location.space == Space::Global)
    return {location.space, addressOf(location), true, offset};
  return {location.space, constant<uint32_t>(location.address), false, offset};
}

std::optional<uint32_t> Decoder::parameterOffset(size_t position, unsigned bytes) const {
  const ptx::Operand &whole = operand(position);
  if (whole.kind != Kind::Address || whole.elements[0].kind != Kind::Variable)
    return std::nullopt;
  const ptx::Variable &variable = routine_.body.variables[whole.elements[0].index];
  const auto found = linkage_.placements.find(&variable);
  if (variable.space != Space::Param || found == linkage_.placements.end() ||
      found->second.space != Space::Local || whole.value > variable.size ||
      bytes > variable.size - whole.value)
    return std::nullopt;
  return found->second.object.offset + whole.value;
}

StackObject Decoder::stackObject(const ptx::Operand &variable) const {
  const auto found = variable.kind == Kind::Variable
                         ? linkage_.placements.find(&routine_.body.variables[variable.index])
                         : linkage_.placements.end();
  if (found == linkage_.placements.end() || found->second.space != Space::Local)
    unsupported("with arguments that are not .param variables");
  return found->second.object;
}

const Routine &Decoder::callee(const ptx::Operand &name) const {
  const Symbol &symbol = symbolOf(name);
  require(symbol.function && !symbol.function->isKernel);
  return *linkage_.kernel.routines.at(symbol.address);
}

} // namespace hone::emulator
