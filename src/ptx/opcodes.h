#pragma once

// What the table in opcodes.def says of an instruction.

#include "ptx/effects.h"

#include <string_view>

namespace hone::ptx {

struct Instruction;

enum class Opcode : uint8_t {
#define OPCODE(enumerator, ...) enumerator,
#define FORM(...)
#include "ptx/opcodes.def"
  /// Any other word. It comes last, and has every effect.
  Unknown,
};

/// The part of a multiprocessor that an opcode keeps busy.
enum class Unit : uint8_t {
  /// None that is scarcer than the slots for issuing instructions.
  Simple,
  /// The floating-point unit of its type; simple for integers.
  MultiplyAdd,
  /// An estimate from the special-function unit, which others may refine.
  SpecialFunction,
  Convert,
  BitCount,
  Compare,
  Logic,
  /// Arithmetic on the bytes and halves that selectors pick.
  Video,
  Shuffle,
  LoadStore,
  Texture,
  Copy,
  Tensor,
  Synchronization,
  Control,
  Unknown,
};

/// What an instruction does with its first operand. All others are only read.
enum class Roles : uint8_t {
  /// It writes it.
  Result,
  /// It reads it, like the rest.
  Sources,
  /// It adds to it.
  Accumulator,
  /// It may do either.
  Unknown,
};

Opcode opcodeNamed(std::string_view name);
/// Empty for Opcode::Unknown.
std::string_view nameOf(Opcode opcode);
Unit unitOf(Opcode opcode);
Roles rolesOf(const Instruction &instruction);

/// Whether it has .rn, .rz, .rm or .rp.
bool statesRounding(const Instruction &instruction);

/// The effects of its opcode, its modifiers and the special registers that it reads.
Effects effectsOf(const Instruction &instruction);

} // namespace hone::ptx
