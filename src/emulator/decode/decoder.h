#pragma once

#include "emulator/decode/lanewise.h"
#include "emulator/decode/linkage.h"
#include "emulator/decode/register_file.h"
#include "emulator/machine/addressing.h"

namespace hone::emulator {

/// Turns one instruction into ops. The instruction's family takes the modifiers that it understands, and one
/// that is left over makes the instruction unsupported, so nothing is ever ignored by accident.
class Decoder {
public:
  using Address = AddressOperand;

  Decoder(const PtxRoutine &routine, KernelLinkage &linkage, RegisterFile &registers,
          std::span<const unsigned> blockOf, const ptx::Instruction &instruction, BasicBlock &block);

  /// Calls `emitOps`, and puts what it emits under the instruction's guard. If it throws, or leaves a
  /// modifier, the instruction becomes an op that throws when it is run.
  void decode(void (*emitOps)(Decoder &));

  /// Gives up on the instruction, which will throw if it is ever run.
  [[noreturn]] void unsupported(std::string_view reason = {}) const;
  void require(bool condition) const {
    if (!condition)
      unsupported();
  }

  const ptx::Instruction &instruction() const { return instruction_; }
  Opcode opcode() const { return instruction_.opcode; }
  uint32_t usedBytes() const { return instruction_.usedBytes; }
  unsigned instructionIndex() const { return &instruction_ - routine_.body.instructions.data(); }
  bool isGuarded() const { return instruction_.guard.has_value(); }
  const PtxRoutine &routine() const { return routine_; }
  Kernel &kernel() const { return linkage_.kernel; }

  // Modifiers.

  bool has(std::string_view modifier) const { return instruction_.has(modifier); }
  bool take(std::string_view modifier);
  /// The position in `choices` of the one that is taken.
  std::optional<unsigned> takeAny(std::initializer_list<std::string_view> choices);
  unsigned takeOne(std::initializer_list<std::string_view> choices);
  /// Takes the first of those that are left which is among `choices`, and gives its position there.
  std::optional<unsigned> takeNext(std::span<const std::string_view> choices);
  /// Takes those that start with `prefix`.
  void takeAll(std::string_view prefix);
  /// Takes the first type that is left.
  ptx::Type takeType();
  ptx::Space takeSpace();
  /// Puts back all that have been taken.
  void restoreModifiers() { modifiers_ = instruction_.modifiers; }

  /// Calls `choose.operator()<T>()` for the one of `Types` that stands for `type`; bit types count as
  /// unsigned.
  template <class First, class... Rest> auto forType(ptx::Type type, const auto &choose) const {
    if (withoutBitTypes(type) == ptxTypeOf<First>())
      return choose.template operator()<First>();
    if constexpr (sizeof...(Rest) > 0)
      return forType<Rest...>(type, choose);
    else
      unsupported();
  }
  auto forInteger(ptx::Type type, const auto &choose) const {
    return forType<uint32_t, int32_t, uint64_t, int64_t, uint16_t, int16_t>(type, choose);
  }
  /// For what depends on the type's size in a register alone.
  static auto forWord(ptx::Type type, const auto &choose) {
    return ptx::sizeOf(type) == 8 ? choose.template operator()<uint64_t>()
                                  : choose.template operator()<uint32_t>();
  }

  // Operands. These add the ops that widen, narrow or compute an operand where that is needed.

  size_t operandCount() const { return instruction_.operands.size(); }
  const ptx::Operand &operand(size_t position) const;
  /// The parts of `{a, b}` or `a|b`; any other operand is its own only part.
  std::span<const ptx::Operand> parts(size_t position) const;

  Slot source(const ptx::Operand &operand, ptx::Type type);
  Slot source(size_t position, ptx::Type type) { return source(operand(position), type); }
  Slot destination(const ptx::Operand &operand, ptx::Type type);
  Slot destination(size_t position, ptx::Type type) { return destination(operand(position), type); }
  /// The low and the high 64 bits of a 128-bit register.
  std::array<Slot, 2> halves(size_t position);
  Address address(const ptx::Operand &whole, ptx::Space space);
  Address address(size_t position, ptx::Space space) { return address(operand(position), space); }
  /// If the address at `position` is of `bytes` within a parameter on the stack, its offset in the frame.
  std::optional<uint32_t> parameterOffset(size_t position, unsigned bytes) const;
  unsigned blockIndex() const { return &block_ - routine_.blocks.data(); }
  unsigned blockAt(const ptx::Operand &label) const { return blockOf_[label.index]; }
  StackObject stackObject(const ptx::Operand &variable) const;
  const Routine &callee(const ptx::Operand &name) const;

  template <class T> Slot constant(T value) { return linkage_.kernel.constants.slotOf(value); }
  Slot temporary(ptx::Type type) { return registers_.temporary(ptx::sizeOf(type)); }
  /// The address of a copy that lasts as long as the kernel, for an op's `immediate`; see `detailOf`.
  template <class T> int64_t keep(T detail) {
    return reinterpret_cast<intptr_t>(
        linkage_.kernel.details.emplace_back(std::make_shared<const T>(std::move(detail))).get());
  }
  Slot carry() { return registers_.carry(); }
  RegisterFile::Pattern patternOf(const ptx::Operand &base) { return registers_.patternOf(base.index); }
  /// Empty unless the operand is a register.
  Slot taintOf(const ptx::Operand &operand) {
    return operand.kind == ptx::Operand::Kind::Register ? registers_.taintOf(operand.index) : Slot{};
  }
  /// Where the system's part of shared memory is, which cooperative groups use.
  uint32_t reservedSharedOffset() const {
    return kernel().origins[ptx::Space::Shared] + linkage_.reservedSharedOffset;
  }

  // Results.

  void emit(const Op &op) { block_.ops.push_back(op); }
  void emit(const Computation &computation, const std::array<Slot, 5> &slots) {
    emit({computation.run, slots});
  }
  /// Emits with a temporary for the result, which it returns.
  Slot compute(const Computation &computation, std::initializer_list<Slot> sources);
  /// Emits with the instruction's operands in their order, and returns the result's slot.
  Slot apply(const Computation &computation);
  void copy(Slot to, Slot from, ptx::Type type);
  Terminator &endBlock(Terminator::Kind kind);
  /// Sets the terminator's `observation`, if the instruction has ended the block.
  void observeEnd(const Op &op);
  /// Ends the block with an op that runs once the whole warp has come to it.
  void emitForWholeWarp(const Op &op);

private:
  /// A variable's or function's address in its own state space.
  struct Location {
    ptx::Space space;
    uint64_t address;
    bool inFrame = false;
  };

  static ptx::Type withoutBitTypes(ptx::Type type);
  Location locationOf(const ptx::Operand &name) const;
  const Symbol &symbolOf(const ptx::Operand &name) const;
  Slot addressOf(const Location &location);
  Slot resized(Slot value, unsigned bytes, ptx::Type type);
  unsigned sizeOfRegister(const ptx::Operand &operand) const;

  const PtxRoutine &routine_;
  KernelLinkage &linkage_;
  RegisterFile &registers_;
  std::span<const unsigned> blockOf_;
  const ptx::Instruction &instruction_;
  BasicBlock &block_;
  std::vector<std::string_view> modifiers_;
  /// What must follow the instruction's own ops.
  std::vector<Op> epilogue_;
};

} // namespace hone::emulator
