#include "model/code_outline.h"

namespace hone {

using Kind = ptx::Operand::Kind;

CodeOutline::CodeOutline(const ptx::Body &body)
    : body_(body), mentions_(body.registers.size()), stretchStarts_(body.instructions.size() + 1) {
  for (size_t index = 0; index < body.instructions.size(); ++index) {
    const auto note = [&](const ptx::Operand &operand) {
      if (operand.kind == Kind::Register)
        mentions_[operand.index].push_back(index);
      if (operand.kind != Kind::Label)
        return;
      stretchStarts_[operand.index] = operand.index;
      stretchStarts_[index + 1] = index + 1;
      if (operand.index <= index)
        loops_.push_back({operand.index, index});
    };
    for (const ptx::Operand &operand : body.instructions[index].operands)
      operand.visit(note);
    if (const auto &guard = body.instructions[index].guard)
      note(*guard);
  }
  for (size_t index = 1; index < stretchStarts_.size(); ++index)
    stretchStarts_[index] = std::max(stretchStarts_[index], stretchStarts_[index - 1]);
}

bool CodeOutline::isWritten(const ptx::Operand &operand, Range range) const {
  const auto isOperand = [&](const ptx::Operand &other) {
    return other.kind == Kind::Register && other.index == operand.index;
  };
  return operand.kind == Kind::Register && std::ranges::any_of(mentions_[operand.index], [&](size_t index) {
           const std::vector<ptx::Operand> &operands = body_.instructions[index].operands;
           return index >= range.first && index <= range.last && !operands.empty() &&
                  (operands[0].kind == Kind::List ? std::ranges::any_of(operands[0].elements, isOperand)
                                                  : isOperand(operands[0]));
         });
}

std::optional<CodeOutline::Range> CodeOutline::innermostLoop(size_t index) const {
  // Loops are in the order of their ends, so an inner one comes first.
  const auto found = std::ranges::find_if(
      loops_, [&](const Range &loop) { return loop.first <= index && index <= loop.last; });
  return found == loops_.end() ? std::nullopt : std::optional(*found);
}

} // namespace hone
