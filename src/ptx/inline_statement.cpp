#include "ptx/inline_statement.h"

#include "ptx/fragment.h"
#include "ptx/lexer.h"
#include "ptx/opcodes.h"
#include "ptx/special_registers.h"

namespace hone::ptx {
namespace {

using enum Effect;
using Kind = Operand::Kind;

/// No name of the statement's own looks like this, as its dollar signs become "$_".
constexpr std::string_view operandRegister = "$operand";

/// Whether what stands between two texts is a guard, has a selector as in `a.b0`, or begins a pair as in
/// `d|p`.
bool needsRegister(std::string_view before, std::string_view after) {
  const bool isInWord =
      !before.empty() && (std::isalnum(static_cast<unsigned char>(before.back())) || before.back() == '_');
  after.remove_prefix(std::min(after.find_first_not_of(" \t"), after.size()));
  return before.ends_with('@') || before.ends_with("@!") ||
         (!isInWord && (after.starts_with('.') || after.starts_with('|')));
}

/// Makes PTX of the text. No effect depends on which operand stands where, so each becomes a number, which
/// also fits into an expression or a word, unless only a register can stand there.
std::string withOperandsFilledIn(std::string_view text) {
  std::string ptx;
  for (size_t dollar = 0; (dollar = text.find('$')) != std::string_view::npos;) {
    ptx += text.substr(0, dollar);
    text.remove_prefix(dollar + 1);
    if (text.starts_with('$')) {
      ptx += "$_";
      text.remove_prefix(1);
      continue;
    }
    const size_t length = text.starts_with('{') ? text.find('}') + 1 : text.find_first_not_of("0123456789");
    if (length == 0)
      fail("a dollar sign begins no operand");
    text.remove_prefix(std::min(length, text.size()));
    ptx += needsRegister(ptx, text) ? operandRegister : "1";
  }
  return ptx += text;
}

bool usesOuterName(const Instruction &instruction) {
  bool found = false;
  const auto check = [&](const Operand &part) {
    found |= (part.kind == Kind::Symbol && part.name != operandRegister) ||
             (part.kind == Kind::SpecialRegister && !effectOfSpecialRegister(part.name));
  };
  for (const Operand &operand : instruction.operands)
    operand.visit(check);
  if (instruction.guard)
    check(*instruction.guard);
  return found;
}

/// Whether the code may read a carry that it has not set, or leave one that it has not read.
bool sharesCarry(const Body &body) {
  bool isSet = false, isUnread = false, branches = false;
  for (const Instruction &instruction : body.instructions) {
    const Effects effects = effectsOf(instruction);
    branches |= effects.has(Branches);
    if (effects.has(ReadsCarry) && !isSet)
      return true;
    isSet |= effects.has(WritesCarry) && !instruction.guard && !branches;
    if (effects.has(UsesCarry))
      isUnread = effects.has(WritesCarry);
  }
  return isUnread;
}

Effects effectsOf(const Fragment &fragment) {
  Effects all = (fragment.hasUnmatchedBrace ? NeedsContext : None) |
                (fragment.leavesRegisters ? DeclaresRegister : None) |
                (sharesCarry(fragment.body) ? SharesCarry : None);
  for (const Variable &variable : fragment.body.variables)
    if (variable.space == Space::Global || variable.space == Space::Const)
      all |= DeclaresVariable;
  for (const Instruction &instruction : fragment.body.instructions) {
    const Effects effects = ptx::effectsOf(instruction);
    all |= effects;
    // A branch into another statement may run, or skip, any code.
    if (usesOuterName(instruction))
      all |= NeedsContext | (effects.has(Branches) ? Anything | SharesCarry : None);
  }
  return all;
}

} // namespace

Effects effectsOfInlineStatement(std::string_view text) {
  try {
    return effectsOf(parseFragment(withOperandsFilledIn(text)));
  } catch (const Error &) {
    return All;
  }
}

std::optional<std::string> withoutReadOnlyHint(std::string_view text) {
  try {
    Lexer lexer(text);
    if (!lexer.accept("ld") || !lexer.accept(".global") || !lexer.at(".nc"))
      return std::nullopt;
    const std::string_view hint = lexer.take().text;
    if (!lexer.peek().text.starts_with(".b"))
      return std::nullopt;
    return std::string(text).erase(hint.begin() - text.begin(), hint.size());
  } catch (const Error &) {
    return std::nullopt;
  }
}

} // namespace hone::ptx
