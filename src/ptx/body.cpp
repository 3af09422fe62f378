#include "ptx/body.h"

#include "ptx/constants.h"
#include "ptx/fragment.h"
#include "ptx/variables.h"

#include <charconv>
#include <fmt/ranges.h>
#include <unordered_map>

namespace hone::ptx {
namespace {

using Kind = Operand::Kind;

constexpr unsigned maxOperandNesting = 2, maxScopeNesting = 256;

struct Scope {
  /// `.reg .b32 %r<count>`.
  struct RegisterRange {
    Type type;
    uint64_t count;
  };

  size_t parent = 0;
  unsigned depth = 0;
  bool hasRegisters = false;
  std::unordered_map<std::string_view, Operand> names;
  std::unordered_map<std::string_view, RegisterRange> ranges;
};

/// File, line and column.
using Position = std::array<uint64_t, 3>;

class BodyParser {
public:
  explicit BodyParser(const Function &function) : lexer_(function.bodyText, function.bodyLine) {
    body_.variables = function.parameters;
    body_.variables.insert(body_.variables.end(), function.results.begin(), function.results.end());
    nameVariablesFrom(0);
  }

  explicit BodyParser(std::string_view fragment) : lexer_(fragment), isFragment_(true) {}

  Body parse() {
    do
      parseStatement();
    while (scope_ != 0);
    add({.opcode = Opcode::Ret, .ptxLine = lexer_.peek().line});
    resolveLabels();
    for (const Instruction &instruction : body_.instructions)
      checkBranch(instruction);
    return std::move(body_);
  }

  Fragment parseFragment() {
    Fragment fragment;
    while (!lexer_.at(Token::Kind::End)) {
      fragment.hasUnmatchedBrace |= scope_ == 0 && lexer_.at("}");
      parseStatement();
    }
    resolveLabels();
    fragment.hasUnmatchedBrace |= scope_ != 0;
    for (; scope_ != 0; scope_ = scopes_[scope_].parent)
      fragment.leavesRegisters |= scopes_[scope_].hasRegisters;
    fragment.leavesRegisters |= scopes_[0].hasRegisters;
    fragment.body = std::move(body_);
    return fragment;
  }

private:
  void parseStatement() {
    const unsigned line = lexer_.peek().line;
    if (lexer_.accept("{")) {
      if (scopes_[scope_].depth == maxScopeNesting)
        lexer_.reject("braces are nested too deeply");
      scopes_.push_back({.parent = scope_, .depth = scopes_[scope_].depth + 1});
      scope_ = scopes_.size() - 1;
    } else if (lexer_.accept("}")) {
      scope_ = scopes_[scope_].parent;
    } else if (lexer_.accept(".reg")) {
      parseRegisters();
    } else if (lexer_.accept(".loc")) {
      parseLocation(line);
    } else if (lexer_.accept(".pragma")) {
      parsePragma();
    } else if (peekSpace(lexer_)) {
      const size_t first = body_.variables.size();
      parseVariables(lexer_, Linkage::Internal, body_.variables);
      nameVariablesFrom(first);
    } else if (!lexer_.accept(";")) {
      parseLabelOrInstruction(line);
    }
  }

  Position parsePosition() { return {parseCount(lexer_), parseCount(lexer_), parseCount(lexer_)}; }

  /// `.loc 2 20 5, function_name label, inlined_at 1 7 3`, where the last refers to an earlier `.loc`.
  void parseLocation(unsigned line) {
    const auto locationAt = [](const Position &position) {
      return SourceLocation{.file = static_cast<unsigned>(position[0]),
                            .line = static_cast<unsigned>(position[1])};
    };
    const Position position = parsePosition();
    SourceLocation location = locationAt(position);
    while (lexer_.peek().line == line && !lexer_.at(Token::Kind::End))
      if (lexer_.take().text == "inlined_at") {
        const Position call = parsePosition();
        location.caller = body_.callers.size();
        body_.callers.push_back(locations_.try_emplace(call, locationAt(call)).first->second);
      }
    locations_[position] = location;
    // Code that stands for several lines has none, and is best named by its neighbour's.
    if (location.line != 0)
      source_ = location;
  }

  void parsePragma() {
    constexpr std::string_view name = "used_bytes_mask ";
    const std::string_view text = lexer_.peek().text;
    if (const size_t at = text.find(name); at != std::string_view::npos)
      usedBytes_ = std::strtoul(std::string(text.substr(at + name.size())).c_str(), nullptr, 0);
    staysRolled_ |= text == "\"nounroll\"";
    lexer_.skipStatement();
  }

  void define(std::string_view name, Operand meaning) {
    if (!scopes_[scope_].names.emplace(name, std::move(meaning)).second)
      lexer_.reject("{} is defined twice", name);
  }

  void nameVariablesFrom(size_t first) {
    for (unsigned index = first; index < body_.variables.size(); ++index)
      define(body_.variables[index].name, {.kind = Kind::Variable, .index = index});
  }

  Operand newRegister(Type type) {
    body_.registers.push_back(type);
    return {.kind = Kind::Register, .index = static_cast<unsigned>(body_.registers.size() - 1)};
  }

  void parseRegisters() {
    scopes_[scope_].hasRegisters = true;
    if (isFragment_ && (lexer_.at(".v2") || lexer_.at(".v4")))
      lexer_.take();
    const std::string_view word = lexer_.expect(Token::Kind::Directive, "a type");
    const std::optional<Type> type = typeNamed(word.substr(1));
    if (!type)
      lexer_.reject("registers of type {} are not supported", word);
    do {
      const std::string_view name = lexer_.expect(Token::Kind::Name, "a register's name");
      if (lexer_.accept("<")) {
        scopes_[scope_].ranges[name] = {*type, parseCount(lexer_)};
        lexer_.expect(">");
      } else {
        define(name, newRegister(*type));
      }
    } while (lexer_.accept(","));
    lexer_.expect(";");
  }

  void parseLabelOrInstruction(unsigned line) {
    Instruction instruction{.ptxLine = line, .source = source_};
    if (lexer_.accept("@")) {
      instruction.guard = parseScalar();
      if (!isFragment_ && (instruction.guard->kind != Kind::Register ||
                           body_.registers[instruction.guard->index] != Type::Pred))
        lexer_.reject("a guard must be a predicate register");
    }
    const std::string_view word = lexer_.expect(Token::Kind::Name, "an instruction");
    if (!instruction.guard && lexer_.accept(":")) {
      define(word, parseLabelled());
      return;
    }
    while (lexer_.at(Token::Kind::Directive))
      instruction.modifiers.push_back(lexer_.take().text.substr(1));
    opcode_ = instruction.opcode = opcodeNamed(word);
    if (opcode_ == Opcode::Unknown)
      instruction.unknownOpcode = word;
    instruction.operands = parseOperands(";", 0);
    instruction.usedBytes = std::exchange(usedBytes_, 0);
    instruction.staysRolled = std::exchange(staysRolled_, false);
    add(std::move(instruction));
  }

  Operand parseLabelled() {
    if (lexer_.accept(".branchtargets"))
      return {.kind = Kind::List, .elements = parseOperands(";", maxOperandNesting)};
    if (lexer_.accept(".callprototype") || lexer_.accept(".calltargets")) {
      lexer_.skipStatement();
      return {.kind = Kind::Ignored};
    }
    return {.kind = Kind::Label, .index = static_cast<unsigned>(body_.instructions.size())};
  }

  void add(Instruction instruction) {
    body_.instructions.push_back(std::move(instruction));
    instructionScopes_.push_back(scope_);
  }

  std::vector<Operand> parseOperands(std::string_view closer, unsigned depth) {
    std::vector<Operand> operands;
    while (!lexer_.accept(closer)) {
      if (!operands.empty() && !lexer_.accept(","))
        lexer_.expected(fmt::format("',' or '{}'", closer));
      operands.push_back(depth < maxOperandNesting ? parseOperand(depth + 1) : parseScalar());
    }
    return operands;
  }

  Operand parseOperand(unsigned depth) {
    // Only in a call do parentheses make a list.
    if (opcode_ == Opcode::Call && lexer_.accept("("))
      return {.kind = Kind::List, .elements = parseOperands(")", depth)};
    if (lexer_.accept("[")) {
      Operand address{.kind = Kind::Address, .elements = parseOperands("]", depth)};
      if (address.elements.empty())
        lexer_.reject("an address is empty");
      if (!address.elements[0].isImmediate())
        address.value = std::exchange(address.elements[0].value, 0);
      return address;
    }
    Operand operand = lexer_.accept("{") ? Operand{.kind = Kind::List, .elements = parseOperands("}", depth)}
                                         : parseScalar();
    if (lexer_.accept("|"))
      return {.kind = Kind::List, .elements = {std::move(operand), parseScalar()}};
    return operand;
  }

  Operand parseScalar() {
    const bool negated = lexer_.accept("!") || (opcode_ == Opcode::Vmad && lexer_.accept("-"));
    if (!lexer_.at(Token::Kind::Name) || lexer_.at("WARP_SZ")) {
      Operand constant = parseConstant(lexer_);
      if (negated)
        constant.value = opcode_ == Opcode::Vmad ? -constant.value : !constant.value;
      return constant;
    }
    const std::string_view name = lexer_.take().text;
    if (name == "_")
      return {.kind = Kind::Ignored};
    Operand operand =
        lookUp(name, scope_)
            .value_or(
                Operand{.kind = name.starts_with('%') ? Kind::SpecialRegister : Kind::Symbol, .name = name});
    if (lexer_.at(Token::Kind::Directive)) {
      const std::string_view selector = lexer_.take().text;
      if (operand.kind == Kind::SpecialRegister && selector.size() == 2)
        operand.component = selector[1];
      else if (isFragment_ || (operand.kind == Kind::Register && unitOf(opcode_) == Unit::Video))
        operand.selector = selector.substr(1);
      else
        lexer_.reject("the selector {} of {} is not supported", selector, name);
    }
    operand.negated = negated;
    operand.value = parseOffset(lexer_);
    return operand;
  }

  std::optional<Operand> lookUp(std::string_view name, size_t innermost) {
    const size_t digits = name.find_last_not_of("0123456789") + 1;
    uint64_t number = UINT64_MAX;
    std::from_chars(name.begin() + digits, name.end(), number);
    for (size_t index = innermost;; index = scopes_[index].parent) {
      Scope &scope = scopes_[index];
      if (const auto found = scope.names.find(name); found != scope.names.end())
        return found->second;
      const auto range = scope.ranges.find(name.substr(0, digits));
      if (range != scope.ranges.end() && number < range->second.count)
        return scope.names[name] = newRegister(range->second.type);
      if (index == 0)
        return std::nullopt;
    }
  }

  /// Labels may be used before they are defined.
  void resolveLabels() {
    for (size_t index = 0; index < body_.instructions.size(); ++index)
      for (Operand &operand : body_.instructions[index].operands)
        resolveLabels(operand, instructionScopes_[index]);
  }

  void resolveLabels(Operand &operand, size_t scope) {
    const auto resolve = [&](Operand &name) {
      if (name.kind == Kind::Symbol)
        name = lookUp(name.name, scope).value_or(name);
    };
    resolve(operand);
    std::for_each(operand.elements.begin(), operand.elements.end(), resolve);
  }

  static void checkBranch(const Instruction &instruction) {
    const auto isLabel = [](const Operand &operand) { return operand.kind == Kind::Label; };
    const std::vector<Operand> &operands = instruction.operands;
    if ((instruction.opcode == Opcode::Bra && (operands.size() != 1 || !isLabel(operands[0]))) ||
        (instruction.opcode == Opcode::Brx &&
         (operands.size() != 2 ||
          !std::all_of(operands[1].elements.begin(), operands[1].elements.end(), isLabel))))
      fail("PTX line {}: a branch has no label to go to", instruction.ptxLine);
  }

  Lexer lexer_;
  bool isFragment_ = false;
  Body body_;
  /// Scope 0 holds the parameters.
  std::vector<Scope> scopes_{1};
  size_t scope_ = 0;
  std::vector<size_t> instructionScopes_;
  SourceLocation source_;
  std::map<Position, SourceLocation> locations_;
  uint32_t usedBytes_ = 0;
  bool staysRolled_ = false;
  Opcode opcode_ = Opcode::Unknown;
};

} // namespace

std::string Instruction::spelling() const {
  return fmt::format("{}{}{}", opcode == Opcode::Unknown ? unknownOpcode : nameOf(opcode),
                     modifiers.empty() ? "" : ".", fmt::join(modifiers, "."));
}

Body parseBody(const Function &function) { return BodyParser(function).parse(); }
Fragment parseFragment(std::string_view text) { return BodyParser(text).parseFragment(); }

} // namespace hone::ptx
