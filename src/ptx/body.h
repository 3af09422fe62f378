#pragma once

#include "ptx/module.h"
#include "ptx/opcodes.h"

#include <algorithm>

namespace hone::ptx {

struct Operand {
  enum class Kind : uint8_t {
    /// `index` into Body::registers.
    Register,
    /// `name` and, as in %tid.x, `component`.
    SpecialRegister,
    /// These three hold their bits in `value`.
    Integer,
    Float32,
    Float64,
    /// `index` into Body::variables, plus `value` bytes.
    Variable,
    /// The module's variable or function `name`, plus `value` bytes.
    Symbol,
    /// `index` into Body::instructions.
    Label,
    /// `[elements[0] + value]`. Textures have more elements.
    Address,
    /// `{a, b}`, `(a, b)`, `a|b`, or the labels of a branch table.
    List,
    /// `_`, or a call's prototype.
    Ignored,
  };

  Kind kind = Kind::Ignored;
  /// `!p`, or `-a` where an instruction allows that.
  bool negated = false;
  char component = 0;
  /// What follows the register of a video instruction, as "b0" or "h10".
  std::string_view selector;
  unsigned index = 0;
  uint64_t value = 0;
  std::string_view name;
  std::vector<Operand> elements;

  bool isImmediate() const { return kind == Kind::Integer || kind == Kind::Float32 || kind == Kind::Float64; }

  /// Calls `visitor` with this operand and all inside it.
  void visit(const auto &visitor) const {
    visitor(*this);
    for (const Operand &element : elements)
      element.visit(visitor);
  }
};

struct SourceLocation {
  /// A key of Module::sourceFiles.
  unsigned file = 0;
  /// 0 if unknown.
  unsigned line = 0;
  /// Where its function was inlined, in Body::callers.
  std::optional<unsigned> caller;
};

struct Instruction {
  /// `ld.global.f32` has the opcode Ld and the modifiers "global" and "f32".
  Opcode opcode = Opcode::Nop;
  /// The word in the text, if the opcode is Unknown.
  std::string_view unknownOpcode;
  std::vector<std::string_view> modifiers;
  std::vector<Operand> operands;
  std::optional<Operand> guard;
  unsigned ptxLine = 0;
  SourceLocation source;
  /// From `.pragma "used_bytes_mask"`: a bit for each byte of a load that the program needs; 0 if not given.
  uint32_t usedBytes = 0;
  /// From `.pragma "nounroll"` before it: ptxas must not unroll the loop that it starts.
  bool staysRolled = false;

  /// Whether its opcode is one of these.
  bool is(std::same_as<Opcode> auto... opcodes) const { return ((opcode == opcodes) || ...); }
  bool has(std::string_view modifier) const {
    return std::find(modifiers.begin(), modifiers.end(), modifier) != modifiers.end();
  }
  /// The opcode with its modifiers.
  std::string spelling() const;
};

/// A function's code, with scopes flattened and every local name resolved.
struct Body {
  /// Only those that are used.
  std::vector<Type> registers;
  /// The function's parameters, its results, and then what the body declares.
  std::vector<Variable> variables;
  /// Ends with a `ret`, so every label has an instruction.
  std::vector<Instruction> instructions;
  /// Each comes after its own caller.
  std::vector<SourceLocation> callers;
};

/// Throws an Error that names the line if the text is malformed.
Body parseBody(const Function &function);

} // namespace hone::ptx
