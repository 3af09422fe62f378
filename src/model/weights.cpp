#include "model/weights.h"

#include "model/instruction_traits.h"

#include <bit>
#include <cassert>
#include <unordered_map>

namespace hone::model {
namespace {

using Kind = ptx::Operand::Kind;

/// A name matches every form that has its words in that order, and the longest match counts.
struct Weight {
  std::string_view name;
  float instructions;
  /// If not empty, the weight is that of this form and `name` together, when the first feeds the second.
  std::string_view producer = {};
};

constexpr Weight weights[] = {
#include "model/issue_weights.inc"
};

std::string_view firstWord(std::string_view name) { return name.substr(0, name.find('.')); }

std::vector<std::string_view> operandWords(const ptx::Instruction &instruction) {
  const std::vector<ptx::Operand> &operands = instruction.operands;
  if (operands.size() == 2 && operands[1].kind == Kind::SpecialRegister)
    return {operands[1].name};
  if (readsConstantBank(instruction))
    return {"direct"};
  if (operands.size() < 3 || !operands[2].isImmediate())
    return {};
  if (operands[2].kind == Kind::Integer && std::has_single_bit(operands[2].value))
    return {"imm", "pow2"};
  if (operands[2].kind == Kind::Integer && operands[2].value == 0)
    return {"imm", "zero"};
  return {"imm"};
}

} // namespace

InstructionForm::InstructionForm(const ptx::Instruction &instruction, bool reusesDivisor)
    : opcode_(instruction.opcode), words_(operandWords(instruction)) {
  words_.insert(words_.begin(), instruction.modifiers.begin(), instruction.modifiers.end());
  words_.insert(words_.begin(), nameOf(opcode_));
  if (reusesDivisor)
    words_.emplace_back("again");
  if (!statesRounding(instruction))
    words_.emplace_back("loose");
}

float InstructionForm::weight() const { return opcode_ == Opcode::Nop ? 0 : lookUp(nullptr).value_or(1); }

std::optional<float> InstructionForm::weightWith(const InstructionForm &producer) const {
  return lookUp(&producer);
}

bool InstructionForm::matches(std::string_view name) const {
  if (firstWord(name) != words_[0])
    return false;
  for (const std::string_view word : words_)
    if (firstWord(name) == word)
      name.remove_prefix(std::min(word.size() + 1, name.size()));
  return name.empty();
}

std::optional<float> InstructionForm::lookUp(const InstructionForm *producer) const {
  static const auto &byOpcode = *[] {
    auto *index = new std::unordered_multimap<Opcode, const Weight *>;
    for (const Weight &weight : weights)
      index->emplace(ptx::opcodeNamed(firstWord(weight.name)), &weight);
    assert(!index->contains(Opcode::Unknown) && "a weight names no opcode of the table");
    return index;
  }();
  const auto length = [](const Weight *weight) { return weight->name.size() + weight->producer.size(); };
  const Weight *best = nullptr;
  for (auto [entry, end] = byOpcode.equal_range(opcode_); entry != end; ++entry) {
    const Weight *weight = entry->second;
    const bool producerFits =
        weight->producer.empty() ? !producer : producer && producer->matches(weight->producer);
    if (producerFits && matches(weight->name) && (!best || length(weight) > length(best)))
      best = weight;
  }
  return best ? std::optional(best->instructions) : std::nullopt;
}

} // namespace hone::model
