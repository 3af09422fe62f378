// The weight of each instruction, less what ptxas folds into others.

#include "model/estimate.h"
#include "model/weights.h"
#include "support/one_of.h"

#include <map>

namespace hone::model {
namespace {

using Kind = ptx::Operand::Kind;

bool isFloat(const ptx::Instruction &instruction) {
  return !instruction.modifiers.empty() && isOneOf(instruction.modifiers.back(), {"f32", "f64"});
}

/// Whether it is cvt.u64.u32.
bool extendsWithZeros(const ptx::Instruction &instruction) {
  return instruction.opcode == Opcode::Cvt &&
         std::ranges::equal(instruction.modifiers, std::array<std::string_view, 2>{"u64", "u32"});
}

bool allReaders(const Estimate &estimate, size_t index, const auto &test) {
  const std::vector<size_t> &readers = estimate.values.readers(estimate[index].operands[0]);
  return estimate.values.definition(estimate[index].operands[0]) && std::ranges::all_of(readers, test);
}

/// Tells whether ptxas has a divisor's reciprocal already: from before the loop, or from an earlier division.
class Reciprocals {
public:
  bool reuse(const Estimate &estimate, size_t index) {
    const ptx::Instruction &instruction = estimate[index];
    if (!instruction.is(Opcode::Div, Opcode::Rem) || instruction.operands.size() != 3)
      return false;
    const ptx::Operand &divisor = instruction.operands[2];
    const auto [first, isNew] = divisions_.try_emplace({divisor.kind, divisor.index, divisor.value}, index);
    if (!isNew && estimate.values.writers(divisor).size() <= 1 &&
        estimate.flow.dominates(first->second, index))
      return true;
    first->second = index;
    // Only one is sure to be moved out of a loop, and only if every trip needs it.
    const unsigned loop = estimate.flow.loopOf(index);
    return loop != ptx::ControlFlow::none && !estimate.values.isWrittenInLoop(divisor, loop) &&
           estimate.flow.runsInEveryTrip(index) && hoisted_.try_emplace(loop, index).second;
  }

  void chargeHoisted(Estimate &estimate) const {
    for (const auto &[loop, index] : hoisted_)
      estimate.chargeBefore(loop, InstructionForm(estimate[index], false).weight() -
                                      InstructionForm(estimate[index], true).weight());
  }

private:
  std::map<std::tuple<Kind, unsigned, uint64_t>, size_t> divisions_;
  /// By loop.
  std::map<unsigned, size_t> hoisted_;
};

/// Whether all that read the result can do the instruction's work as part of an operand.
bool becomesOperand(const Estimate &estimate, size_t index) {
  const ptx::Instruction &instruction = estimate[index];
  const auto takesSign = [&](size_t reader) {
    return isFloat(estimate[reader]) && !addressOf(estimate[reader]) &&
           estimate[reader].opcode != Opcode::Mov;
  };
  const auto takesOffset = [&](size_t reader) {
    const ptx::Operand *address = addressOf(estimate[reader]);
    return address && address->elements[0].index == instruction.operands[0].index;
  };
  const auto takesZeroRegister = [&](size_t reader) { return isFoldable(estimate[reader]); };
  if (instruction.is(Opcode::Neg, Opcode::Abs) && isFloat(instruction))
    return allReaders(estimate, index, takesSign);
  constexpr uint64_t offsetReach = 1 << 23;
  if (const ptx::Operand &last = instruction.operands.back(); instruction.opcode == Opcode::Add &&
                                                              last.kind == Kind::Integer &&
                                                              last.value + offsetReach < 2 * offsetReach)
    return allReaders(estimate, index, takesOffset);
  return extendsWithZeros(instruction) && allReaders(estimate, index, takesZeroRegister);
}

/// Whether it only picks or joins the halves of a 64-bit value, which are registers of their own.
bool movesHalves(const ptx::Instruction &instruction) {
  const auto is32 = [](const ptx::Operand &operand) {
    return operand.kind == Kind::Integer && operand.value == 32;
  };
  const std::vector<ptx::Operand> &operands = instruction.operands;
  if (instruction.opcode == Opcode::Bfi)
    return is32(operands.back()) && is32(operands[operands.size() - 2]);
  return instruction.is(Opcode::Shl, Opcode::Shr) && !instruction.has("s64") && is32(operands.back());
}

/// Whether it masks a byte that was loaded with zeros above it.
bool masksByte(const Estimate &estimate, const ptx::Instruction &instruction) {
  const ptx::Instruction *source = estimate.values.definition(instruction.operands[1]);
  if (source && source->opcode == Opcode::Cvt && source->has("u16"))
    source = estimate.values.definition(source->operands[1]);
  return instruction.opcode == Opcode::And && instruction.operands.back().value == UINT8_MAX && source &&
         source->opcode == Opcode::Ld && (source->has("u8") || source->has("b8"));
}

/// A choice between x and an operation on x becomes that operation under a predicate.
bool becomesPredicate(const Estimate &estimate, const ptx::Instruction &instruction) {
  const auto updates = [&](const ptx::Operand &changed, const ptx::Operand &kept) {
    const ptx::Instruction *update = estimate.values.definition(changed);
    return update && isFoldable(*update) && update->opcode != Opcode::Selp &&
           estimate.values.readers(changed).size() == 1 && kept.kind == Kind::Register &&
           std::ranges::any_of(update->operands, [&](const ptx::Operand &source) {
             return source.kind == Kind::Register && source.index == kept.index;
           });
  };
  const std::vector<ptx::Operand> &operands = instruction.operands;
  return instruction.opcode == Opcode::Selp && operands.size() == 4 &&
         (updates(operands[1], operands[2]) || updates(operands[2], operands[1]));
}

/// A comparison can combine its result with one more predicate for free.
bool joinsComparison(const Estimate &estimate, const ptx::Instruction &logic) {
  return std::any_of(logic.operands.begin() + 1, logic.operands.end(), [&](const ptx::Operand &source) {
    const ptx::Instruction *definition = estimate.values.definition(source);
    return definition && definition->opcode == Opcode::Setp && estimate.values.readers(source).size() == 1;
  });
}

/// A 64-bit operation may leave one half as it is, or make it zero.
bool worksOnOneHalf(const Estimate &estimate, const ptx::Instruction &instruction) {
  if (instruction.operands.size() != 3 || instruction.modifiers.empty() ||
      !isOneOf(instruction.modifiers.back(), {"b64", "u64"}))
    return false;
  const auto hasPlainHalf = [&](const ptx::Operand &source) {
    const auto isPlain = [](uint32_t half) { return half == 0 || half == UINT32_MAX; };
    if (const ptx::Instruction *definition = estimate.values.definition(source))
      return extendsWithZeros(*definition);
    return source.kind == Kind::Integer && (isPlain(source.value) || isPlain(source.value >> 32));
  };
  const ptx::Operand &second = instruction.operands[2];
  if (instruction.is(Opcode::Shl, Opcode::Shr))
    return second.kind == Kind::Integer && second.value >= 32;
  return instruction.is(Opcode::And, Opcode::Or, Opcode::Xor) &&
         (hasPlainHalf(instruction.operands[1]) || hasPlainHalf(second));
}

float weightAlone(const Estimate &estimate, size_t index, const InstructionForm &form) {
  const ptx::Instruction &instruction = estimate[index];
  if (!isFoldable(instruction))
    return form.weight();
  if (becomesOperand(estimate, index) || movesHalves(instruction) || masksByte(estimate, instruction) ||
      becomesPredicate(estimate, instruction))
    return 0;
  if (instruction.is(Opcode::And, Opcode::Or, Opcode::Xor) && instruction.has("pred"))
    return joinsComparison(estimate, instruction) ? 0 : 1;
  return worksOnOneHalf(estimate, instruction) ? 1 : form.weight();
}

} // namespace

void weighAndFuse(Estimate &estimate) {
  Reciprocals reciprocals;
  std::vector<bool> reusesDivisor(estimate.costs.size()), hasAbsorbed(estimate.costs.size());
  for (const size_t index : estimate.flow.instructionOrder())
    reusesDivisor[index] = reciprocals.reuse(estimate, index);
  std::vector<InstructionForm> forms;
  forms.reserve(estimate.costs.size());
  for (const ptx::Instruction &instruction : estimate.body.instructions)
    forms.emplace_back(instruction, reusesDivisor[forms.size()]);

  for (const size_t index : estimate.flow.instructionOrder()) {
    if (hasAbsorbed[index])
      continue;
    const ptx::Instruction &instruction = estimate[index];
    estimate.setOperations(index, weightAlone(estimate, index, forms[index]));
    if (estimate.costs[index].operations == 0 || !isFoldable(instruction) || instruction.guard ||
        !estimate.values.definition(instruction.operands[0]))
      continue;

    // An addition that takes in a wide product gets cheaper itself, so it does that wherever it is.
    const bool alwaysFuses = instruction.has("wide");
    const auto canAbsorb = [&](size_t reader) {
      return reader != index && !hasAbsorbed[reader] && forms[reader].weightWith(forms[index]) &&
             (alwaysFuses || estimate.flow.loopOf(reader) == estimate.flow.loopOf(index));
    };
    // A long shift that several need is done once.
    const bool isShared =
        instruction.has("b64") && estimate.values.readers(instruction.operands[0]).size() > 1;
    const bool vanishes = !isShared && allReaders(estimate, index, canAbsorb);
    for (const size_t reader : estimate.values.readers(instruction.operands[0]))
      if (vanishes || (alwaysFuses && canAbsorb(reader))) {
        hasAbsorbed[reader] = true;
        estimate.setOperations(reader, forms[reader].weightWith(forms[index]).value_or(0));
      }
    if (vanishes)
      estimate.setOperations(index, 0);
  }
  reciprocals.chargeHoisted(estimate);
}

} // namespace hone::model
