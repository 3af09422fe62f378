#include "model/issue_cost.h"

#include "model/code_outline.h"

#include <bit>
#include <unordered_map>

namespace hone {
namespace {

using Kind = ptx::Operand::Kind;

/// A form is an opcode and some modifiers. It matches every instruction that has those in that order, and the
/// longest match counts. The last may be a class of operand; see `operandClasses`.
struct Weight {
  std::string_view form;
  float instructions;
  /// If not empty, the weight is that of this form and `form` together, when the first feeds the second.
  std::string_view producer = {};
};

constexpr Weight weights[] = {
#include "model/issue_weights.inc"
};

constexpr float defaultWeight = 1;

std::string_view opcodeOf(std::string_view form) { return form.substr(0, form.find('.')); }

std::vector<std::string_view> operandClasses(const ptx::Instruction &instruction) {
  const std::vector<ptx::Operand> &operands = instruction.operands;
  if (operands.size() == 2 && operands[1].kind == Kind::SpecialRegister)
    return {operands[1].name};
  if (operands.size() == 2 && operands[1].kind == Kind::Address &&
      operands[1].elements[0].kind != Kind::Register)
    return {"direct"};
  if (operands.size() < 3 || !operands[2].isImmediate())
    return {};
  if (operands[2].kind == Kind::Integer && std::has_single_bit(operands[2].value))
    return {"imm", "pow2"};
  return {"imm"};
}

class Shape {
public:
  Shape(const ptx::Instruction &instruction, bool reusesDivisor) : words_(operandClasses(instruction)) {
    if (reusesDivisor)
      words_.emplace_back("again");
    words_.insert(words_.begin(), instruction.modifiers.begin(), instruction.modifiers.end());
    words_.insert(words_.begin(), instruction.opcode);
  }

  bool matches(std::string_view form) const {
    if (opcodeOf(form) != words_[0])
      return false;
    for (const std::string_view word : words_)
      if (opcodeOf(form) == word)
        form.remove_prefix(std::min(word.size() + 1, form.size()));
    return form.empty();
  }

  /// Alone, or together with `producer`. Null if no weight matches.
  const Weight *weight(const Shape *producer = nullptr) const {
    static const auto &byOpcode = *[] {
      auto *index = new std::unordered_multimap<std::string_view, const Weight *>;
      for (const Weight &weight : weights)
        index->emplace(opcodeOf(weight.form), &weight);
      return index;
    }();
    const Weight *best = nullptr;
    for (auto [entry, end] = byOpcode.equal_range(words_[0]); entry != end; ++entry) {
      const Weight *weight = entry->second;
      const bool producerFits =
          weight->producer.empty() ? !producer : producer && producer->matches(weight->producer);
      if (producerFits && matches(weight->form) && (!best || weight->form.size() > best->form.size()))
        best = weight;
    }
    return best;
  }

private:
  std::vector<std::string_view> words_;
};

bool divides(const ptx::Instruction &instruction) {
  return (instruction.opcode == "div" || instruction.opcode == "rem") && instruction.operands.size() == 3;
}

/// Whether ptxas has the divisor's reciprocal already: from before the loop, or from a division nearby.
bool reusesDivisor(const ptx::Body &body, const CodeOutline &outline, size_t index) {
  if (!divides(body.instructions[index]))
    return false;
  const ptx::Operand &divisor = body.instructions[index].operands[2];
  if (const auto loop = outline.innermostLoop(index); loop && !outline.isWritten(divisor, *loop))
    return true;
  for (size_t earlier = index; earlier-- > outline.stretchStart(index);)
    if (const ptx::Instruction &other = body.instructions[earlier]; divides(other)) {
      const ptx::Operand &used = other.operands[2];
      if (used.kind == divisor.kind && used.index == divisor.index && used.value == divisor.value)
        return !outline.isWritten(divisor, {earlier, index - 1});
    }
  return false;
}

} // namespace

std::vector<float> issueCosts(const ptx::Body &body) {
  const CodeOutline outline(body);
  std::vector<Shape> shapes;
  shapes.reserve(body.instructions.size());
  for (const ptx::Instruction &instruction : body.instructions)
    shapes.emplace_back(instruction, reusesDivisor(body, outline, shapes.size()));
  std::vector<float> costs(shapes.size());
  std::vector<bool> hasAbsorbed(shapes.size());

  // A producer vanishes if all its uses are nearby and can each take it in.
  const auto absorbIntoUses = [&](size_t producer) {
    const ptx::Instruction &instruction = body.instructions[producer];
    if (instruction.guard || instruction.operands.empty() || instruction.operands[0].kind != Kind::Register)
      return false;
    const std::vector<size_t> &all = outline.mentions(instruction.operands[0].index);
    const auto canAbsorb = [&](size_t use) {
      return use > producer && outline.stretchStart(use) <= producer && !hasAbsorbed[use] &&
             shapes[use].weight(&shapes[producer]);
    };
    if (all.size() < 2 || !std::all_of(all.begin() + 1, all.end(), canAbsorb))
      return false;
    std::for_each(all.begin() + 1, all.end(), [&](size_t use) {
      hasAbsorbed[use] = true;
      costs[use] = shapes[use].weight(&shapes[producer])->instructions;
    });
    return true;
  };

  for (size_t index = 0; index < shapes.size(); ++index)
    if (!hasAbsorbed[index] && !absorbIntoUses(index)) {
      const Weight *weight = shapes[index].weight();
      costs[index] = weight ? weight->instructions : defaultWeight;
    }
  return costs;
}

} // namespace hone
