#include "ptx/variables.h"

#include "ptx/constants.h"

#include <bit>

namespace hone::ptx {
namespace {

constexpr uint64_t maxVariableSize = uint64_t{1} << 40;
constexpr uint64_t maxAlignment = uint64_t{1} << 20;

/// What the variables of one declaration have in common. The size is that of an element.
struct Declaration {
  Variable common;
  Type type = Type::B8;
};

uint64_t parseAlignment(Lexer &lexer) {
  const uint64_t alignment = parseCount(lexer);
  if (!std::has_single_bit(alignment) || alignment > maxAlignment)
    lexer.reject("{} is not a valid alignment", alignment);
  return alignment;
}

Declaration parseDeclaration(Lexer &lexer) {
  const std::optional<Space> space = peekSpace(lexer);
  if (!space)
    lexer.expected("a state space");
  lexer.take();
  Variable common{.space = *space};
  std::optional<Type> type;
  unsigned width = 1;
  while (lexer.at(Token::Kind::Directive)) {
    const std::string_view word = lexer.take().text.substr(1);
    if (word == "align") {
      common.alignment = parseAlignment(lexer);
    } else if (word == "v2" || word == "v4") {
      width = word[1] - '0';
    } else if (word == "attribute") {
      lexer.expect("(");
      lexer.expect(".managed");
      lexer.expect(")");
      common.managed = true;
    } else if (word == "ptr") {
      // What follows describes the memory pointed to, not the parameter.
      if (peekSpace(lexer))
        lexer.take();
      if (lexer.accept(".align"))
        parseAlignment(lexer);
    } else if (type = typeNamed(word); !type) {
      lexer.reject("variables of type .{} are not supported", word);
    }
  }
  if (!type)
    lexer.expected("a type");
  common.size = sizeOf(*type) * width;
  common.alignment = std::max(common.alignment, common.size);
  return {common, *type};
}

Variable parseNameAndShape(Lexer &lexer, const Declaration &declaration) {
  Variable variable = declaration.common;
  variable.name = lexer.expect(Token::Kind::Name, "a name");
  while (lexer.accept("[")) {
    const uint64_t length = lexer.at("]") ? 0 : parseInteger(lexer);
    if (__builtin_mul_overflow(variable.size, length, &variable.size) || variable.size > maxVariableSize)
      lexer.reject("{} is too large", variable.name);
    lexer.expect("]");
  }
  return variable;
}

void parseAddress(Lexer &lexer, Relocation &relocation) {
  relocation.symbol = lexer.expect(Token::Kind::Name, "a name");
  if (relocation.symbol == "generic" && lexer.accept("(")) {
    relocation.generic = true;
    relocation.symbol = lexer.expect(Token::Kind::Name, "a name");
    lexer.expect(")");
  }
  relocation.addend = parseOffset(lexer);
}

void parseInitialElement(Lexer &lexer, Type type, Variable &variable) {
  Relocation relocation{.offset = variable.initialBytes.size(), .size = sizeOf(type)};
  if (relocation.size > sizeof(uint64_t))
    lexer.reject("initialisers of .b128 variables are not supported");
  uint64_t bits = lexer.at(Token::Kind::Name) ? 0 : immediateBits(parseConstant(lexer), type);
  if (lexer.at(Token::Kind::Name)) {
    parseAddress(lexer, relocation);
  } else if (lexer.accept("(")) { // 0xFF00(address) is the address's second byte.
    relocation.shift = std::countr_zero(std::exchange(bits, 0)) % 64;
    parseAddress(lexer, relocation);
    lexer.expect(")");
  }
  if (!relocation.symbol.empty())
    variable.relocations.push_back(relocation);
  variable.initialBytes.append(reinterpret_cast<const char *>(&bits), relocation.size);
}

void parseInitializer(Lexer &lexer, Type type, Variable &variable) {
  if (!lexer.accept("{")) {
    parseInitialElement(lexer, type, variable);
  } else if (!lexer.accept("}")) {
    do
      parseInitialElement(lexer, type, variable);
    while (lexer.accept(","));
    lexer.expect("}");
  }
  if (variable.size == 0)
    variable.size = variable.initialBytes.size();
  if (variable.initialBytes.size() > variable.size)
    lexer.reject("{} has too many initial values", variable.name);
}

} // namespace

std::optional<Space> peekSpace(const Lexer &lexer) {
  return lexer.at(Token::Kind::Directive) ? spaceNamed(lexer.peek().text.substr(1)) : std::nullopt;
}

void parseVariables(Lexer &lexer, Linkage linkage, std::vector<Variable> &variables) {
  Declaration declaration = parseDeclaration(lexer);
  declaration.common.linkage = linkage;
  do {
    variables.push_back(parseNameAndShape(lexer, declaration));
    if (lexer.accept("="))
      parseInitializer(lexer, declaration.type, variables.back());
  } while (lexer.accept(","));
  lexer.expect(";");
}

std::vector<Variable> parseParameters(Lexer &lexer) {
  std::vector<Variable> parameters;
  lexer.expect("(");
  while (!lexer.accept(")")) {
    if (!parameters.empty())
      lexer.expect(",");
    if (!lexer.at(".param"))
      lexer.expected("'.param'");
    parameters.push_back(parseNameAndShape(lexer, parseDeclaration(lexer)));
  }
  return parameters;
}

} // namespace hone::ptx
