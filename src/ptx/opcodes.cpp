#include "ptx/opcodes.h"

#include "ptx/body.h"
#include "ptx/special_registers.h"

#include <span>
#include <unordered_map>

namespace hone::ptx {
namespace {

using enum Effect;

struct Meaning {
  Roles roles;
  Effects effects;
};

struct Row {
  std::string_view name;
  Unit unit;
  Meaning meaning;
};

struct Form {
  Opcode opcode;
  std::string_view modifier;
  Meaning meaning;
};

/// In the order of `Opcode`.
constexpr Row rows[] = {
#define OPCODE(enumerator, name, unit, roles, effects) {name, Unit::unit, {Roles::roles, effects}},
#define FORM(...)
#include "ptx/opcodes.def"
    {"", Unit::Unknown, {Roles::Unknown, Anything}}};

constexpr Form forms[] = {
#define OPCODE(...)
#define FORM(opcode, modifier, roles, effects) {Opcode::opcode, modifier, {Roles::roles, effects}},
#include "ptx/opcodes.def"
};
static_assert(std::ranges::is_sorted(forms, {}, &Form::opcode), "a form follows its opcode");

/// What a modifier adds to any opcode.
constexpr std::pair<std::string_view, Effect> modifierEffects[] = {
    {"sync", Collective},
    {"aligned", Collective},
    {"async", Asynchronous},
    {"cc", WritesCarry},
    {"approx", Approximates},
    {"full", Approximates},
    {"const", NamesConstantSpace},
    {"volatile", Volatile},
    {"relaxed", Volatile},
    {"acquire", Volatile | Fence},
    {"release", Volatile | Fence},
    {"acq_rel", Volatile | Fence},
    {"cluster", Cluster},
    {"multicast", Cluster},
    {"cp_fenceproxy", Fence},
    // It tells an mbarrier of its end.
    {"mbarrier", Barrier | ReadsShared | WritesShared},
    // It reads a tensor map.
    {"tensor", ReadsGlobal | ReadsConstant | ReadsParameter},
};

/// "wait" of "wait::ld".
std::string_view stemOf(std::string_view modifier) { return modifier.substr(0, modifier.find(':')); }

const Row &rowOf(Opcode opcode) { return rows[static_cast<size_t>(opcode)]; }

const Meaning &meaningOf(const Instruction &instruction) {
  for (const Form &form : std::ranges::equal_range(forms, instruction.opcode, {}, &Form::opcode))
    if (std::ranges::count(instruction.modifiers, form.modifier, stemOf) > 0)
      return form.meaning;
  return rowOf(instruction.opcode).meaning;
}

struct Access {
  Effect read, write;
};

Access accessTo(Space space) {
  switch (space) {
  case Space::Global:
    return {ReadsGlobal, WritesGlobal};
  case Space::Const:
    return {ReadsConstant, None};
  case Space::Shared:
    return {ReadsShared, WritesShared};
  case Space::Local:
    return {ReadsLocal, WritesLocal};
  case Space::Param:
    return {ReadsParameter, WritesParameter};
  case Space::Generic:
    break;
  }
  return {Loads, Stores};
}

/// Narrows Loads and Stores to the spaces that are named. A copy names its destination first.
Effects narrowed(Effects effects, std::span<const std::string_view> modifiers) {
  Space destination = Space::Generic, source = Space::Generic;
  for (const std::string_view modifier : modifiers)
    if (const std::optional<Space> space = spaceNamed(modifier)) {
      source = *space;
      destination = destination == Space::Generic ? source : destination;
    }
  if (Effects(Loads).hasOnly(effects)) {
    effects = effects.without(Loads);
    effects |= accessTo(source).read | (effects.has(Atomic) ? accessTo(destination).read : None);
  }
  if (Effects(Stores).hasOnly(effects)) {
    effects = effects.without(Stores);
    effects |= accessTo(destination).write;
  }
  return effects;
}

bool isFusable(const Instruction &instruction) {
  const auto isFloatType = [](std::string_view word) {
    return (word.starts_with('f') && word != "ftz") || word.starts_with("bf16");
  };
  return !statesRounding(instruction) && std::ranges::any_of(instruction.modifiers, isFloatType);
}

} // namespace

Opcode opcodeNamed(std::string_view name) {
  // Never destroyed, as a kernel may first be launched from an exit handler.
  static const auto &byName = *[] {
    auto *index = new std::unordered_map<std::string_view, Opcode>;
    for (const Row &row : rows)
      index->emplace(row.name, static_cast<Opcode>(&row - rows));
    return index;
  }();
  const auto found = byName.find(name);
  return found == byName.end() ? Opcode::Unknown : found->second;
}

std::string_view nameOf(Opcode opcode) { return rowOf(opcode).name; }
Unit unitOf(Opcode opcode) { return rowOf(opcode).unit; }
Roles rolesOf(const Instruction &instruction) { return meaningOf(instruction).roles; }

bool statesRounding(const Instruction &instruction) {
  return instruction.has("rn") || instruction.has("rz") || instruction.has("rm") || instruction.has("rp");
}

Effects effectsOf(const Instruction &instruction) {
  Effects effects = meaningOf(instruction).effects;
  if (effects == Anything)
    return effects;
  if (effects.has(Loads | Stores))
    effects = narrowed(effects, instruction.modifiers);
  if (effects.has(FusableProduct | FusableSum) && !isFusable(instruction))
    effects = effects.without(FusableProduct | FusableSum);
  for (const std::string_view modifier : instruction.modifiers) {
    const std::string_view stem = stemOf(modifier);
    for (const auto &[word, added] : modifierEffects)
      if (word == stem)
        effects |= added;
    if (modifier == "shared::cluster" || modifier == "cta_group::2")
      effects |= Cluster;
  }
  for (const Operand &operand : instruction.operands)
    operand.visit([&](const Operand &part) {
      if (part.kind == Operand::Kind::SpecialRegister)
        effects |= effectOfSpecialRegister(part.name).value_or(ReadsSpecialRegister);
    });
  return effects;
}

} // namespace hone::ptx
