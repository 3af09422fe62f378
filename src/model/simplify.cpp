#include "model/simplify.h"

#include "model/instruction_traits.h"
#include "ptx/data_flow.h"
#include "support/one_of.h"

#include <map>
#include <ranges>

namespace hone::model {
namespace {

using Kind = ptx::Operand::Kind;

bool isLong(std::string_view type) { return isOneOf(type, {"s64", "u64", "b64"}); }
bool isWordOrLong(std::string_view type) { return isLong(type) || isOneOf(type, {"s32", "u32", "b32"}); }

/// Whether the lower half of its result needs only the lower halves of its sources.
bool worksUpwards(const ptx::Instruction &instruction) {
  using enum Opcode;
  if (!isFoldable(instruction) || instruction.modifiers.empty() ||
      instruction.operands[0].kind != Kind::Register || instruction.operands[1].kind == Kind::List)
    return false;
  if (instruction.opcode == Cvt)
    return std::ranges::all_of(instruction.modifiers, isWordOrLong);
  return instruction.is(Mov, Add, Sub, Mul, Mad, Neg, Shl, And, Or, Xor, Not, Selp) &&
         isWordOrLong(instruction.modifiers.back()) && !instruction.has("hi");
}

/// For each register, whether anything needs its upper half.
std::vector<bool> findWideRegisters(const ptx::Body &body, const ptx::DataFlow &values) {
  std::vector<bool> isWide(body.registers.size());
  std::vector<const ptx::Operand *> pending;
  const auto need = [&](const ptx::Operand &source) {
    if (source.kind == Kind::Register && !isWide[source.index] &&
        ptx::sizeOf(body.registers[source.index]) == 8) {
      isWide[source.index] = true;
      pending.push_back(&source);
    }
  };
  for (const ptx::Instruction &instruction : body.instructions)
    if (!worksUpwards(instruction)) {
      const ptx::Operand *address = hasShortAddress(instruction) ? addressOf(instruction) : nullptr;
      forEachSource(instruction, [&](const ptx::Operand &source) {
        if (!address || &source != address->elements.data())
          need(source);
      });
    }
  while (!pending.empty()) {
    const ptx::Operand &wide = *pending.back();
    pending.pop_back();
    for (const size_t writer : values.writers(wide))
      if (worksUpwards(body.instructions[writer]))
        forEachSource(body.instructions[writer], need);
  }
  return isWide;
}

void narrow(ptx::Body &body, const ptx::DataFlow &values) {
  const std::vector<bool> isWide = findWideRegisters(body, values);
  for (ptx::Instruction &instruction : body.instructions) {
    if (!worksUpwards(instruction) || isWide[instruction.operands[0].index])
      continue;
    // Cutting a wide value stays a conversion, or its reader would seem to absorb wide arithmetic.
    if (const ptx::Operand &source = instruction.operands[1]; instruction.opcode == Opcode::Cvt) {
      if (source.kind != Kind::Register || !isWide[source.index]) {
        instruction.opcode = Opcode::Mov;
        instruction.modifiers = {"b32"};
      }
      continue;
    }
    for (std::string_view &modifier : instruction.modifiers)
      if (modifier == "wide")
        modifier = "lo";
      else if (isLong(modifier))
        modifier = modifier == "b64" ? "b32" : "s32";
  }
}

/// Gives the readers of a copy, or of an expression that was computed before, the original.
class Renamer {
public:
  Renamer(ptx::Body &body, const ptx::ControlFlow &flow, const ptx::DataFlow &values)
      : body_(body), flow_(flow), values_(values), originals_(body.registers.size()),
        versions_(body.registers.size()) {}

  void run() {
    for (const size_t index : flow_.instructionOrder()) {
      ptx::Instruction &instruction = body_.instructions[index];
      forEachSource(instruction, [&](ptx::Operand &source) {
        if (source.kind == Kind::Register && originals_[source.index])
          source = *originals_[source.index];
      });
      if (isFoldable(instruction) && !instruction.guard && values_.definition(instruction.operands[0]))
        originals_[instruction.operands[0].index] = originalOf(index);
      forEachResult(instruction, [&](unsigned result) { ++versions_[result]; });
    }
  }

private:
  using Expression = std::pair<std::string, std::vector<uint64_t>>;

  const ptx::Operand *originalOf(size_t index) {
    const ptx::Instruction &instruction = body_.instructions[index];
    const ptx::Operand &source = instruction.operands[1];
    if ((instruction.opcode == Opcode::Mov ||
         (instruction.opcode == Opcode::Cvta && instruction.has("global"))) &&
        source.kind != Kind::SpecialRegister && source.kind != Kind::List &&
        values_.writers(source).size() <= 1)
      return &source;
    const auto [entry, isNew] = computed_.try_emplace(expressionOf(index), index);
    if (!isNew && flow_.dominates(entry->second, index))
      return body_.instructions[entry->second].operands.data();
    entry->second = index;
    return nullptr;
  }

  Expression expressionOf(size_t index) const {
    const ptx::Instruction &instruction = body_.instructions[index];
    Expression expression{instruction.spelling(), {instruction.operands[1].value}};
    forEachSource(instruction, [&](const ptx::Operand &source) {
      auto &[text, numbers] = expression;
      (text += source.name) += {static_cast<char>(source.kind), source.component};
      numbers.insert(numbers.end(), {source.index, source.value});
      if (values_.writers(source).size() > 1)
        numbers.insert(numbers.end(), {flow_.blockOf(index), versions_[source.index]});
    });
    return expression;
  }

  ptx::Body &body_;
  const ptx::ControlFlow &flow_;
  const ptx::DataFlow &values_;
  std::vector<const ptx::Operand *> originals_;
  /// How often each register has been written so far.
  std::vector<unsigned> versions_;
  std::map<Expression, size_t> computed_;
};

void removeUnused(ptx::Body &body, const ptx::ControlFlow &flow) {
  std::vector<int> reads(body.registers.size());
  const auto countReads = [&](const ptx::Instruction &instruction, int step) {
    forEachSource(instruction, [&](const ptx::Operand &source) {
      if (source.kind == Kind::Register)
        reads[source.index] += step;
    });
  };
  for (const ptx::Instruction &instruction : body.instructions)
    countReads(instruction, 1);
  for (const size_t index : std::views::reverse(flow.instructionOrder())) {
    ptx::Instruction &instruction = body.instructions[index];
    bool isNeeded = !isFoldable(instruction);
    forEachResult(instruction, [&](unsigned result) { isNeeded |= reads[result] > 0; });
    if (!isNeeded) {
      countReads(instruction, -1);
      instruction = {.staysRolled = instruction.staysRolled};
    }
  }
}

} // namespace

ptx::Body simplified(ptx::Body body, const ptx::ControlFlow &flow) {
  const ptx::DataFlow values(body, flow);
  narrow(body, values);
  Renamer(body, flow, values).run();
  removeUnused(body, flow);
  return body;
}

} // namespace hone::model
