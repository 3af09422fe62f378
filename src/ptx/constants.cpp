#include "ptx/constants.h"

#include <bit>
#include <charconv>

namespace hone::ptx {
namespace {

using Kind = Operand::Kind;

constexpr unsigned maxNesting = 64;

Operand parseLiteral(Lexer &lexer) {
  if (lexer.accept("WARP_SZ"))
    return {.kind = Kind::Integer, .value = 32};
  const std::string_view text = lexer.expect(Token::Kind::Number, "a number");
  const auto convert = [&](std::string_view digits, auto value, auto format) {
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, format);
    if (error != std::errc() || end != digits.end())
      lexer.reject("'{}' is not a number", text);
    return std::bit_cast<uint64_t>(value);
  };
  const int prefix = text.size() > 2 && text[0] == '0' ? std::tolower(text[1]) : 0;
  if (prefix == 'f' || prefix == 'd')
    return {.kind = prefix == 'f' ? Kind::Float32 : Kind::Float64,
            .value = convert(text.substr(2), uint64_t{}, 16)};
  if (prefix != 'x' && text.find_first_of(".eE") != std::string_view::npos)
    return {.kind = Kind::Float64, .value = convert(text, double{}, std::chars_format::general)};
  const std::string_view digits = text.substr(0, text.size() - text.ends_with('U'));
  if (prefix == 'x' || prefix == 'b')
    return {.kind = Kind::Integer, .value = convert(digits.substr(2), uint64_t{}, prefix == 'x' ? 16 : 2)};
  return {.kind = Kind::Integer, .value = convert(digits, uint64_t{}, text[0] == '0' ? 8 : 10)};
}

/// 0 for what is no binary operator.
int precedenceOf(std::string_view symbol) {
  constexpr std::pair<std::string_view, int> operators[] = {
      {"|", 1}, {"^", 2}, {"&", 3}, {"<<", 4}, {">>", 4}, {"+", 5}, {"-", 5}, {"*", 6}, {"/", 6}, {"%", 6}};
  for (const auto &[spelling, precedence] : operators)
    if (spelling == symbol)
      return precedence;
  return 0;
}

uint64_t evaluate(const Lexer &lexer, char symbol, uint64_t left, uint64_t right) {
  if ((symbol == '/' || symbol == '%') && right == 0)
    lexer.reject("a constant is divided by zero");
  switch (symbol) {
  case '|':
    return left | right;
  case '^':
    return left ^ right;
  case '&':
    return left & right;
  case '<':
    return left << right % 64;
  case '>':
    return static_cast<int64_t>(left) >> right % 64;
  case '+':
    return left + right;
  case '-':
    return left - right;
  case '*':
    return left * right;
  case '/':
    return right == UINT64_MAX ? -left : static_cast<int64_t>(left) / static_cast<int64_t>(right);
  default:
    return left % right;
  }
}

Operand parseExpression(Lexer &lexer, int weakest, unsigned depth);

Operand parseUnary(Lexer &lexer, unsigned depth) {
  if (depth > maxNesting)
    lexer.reject("an expression is nested too deeply");
  if (lexer.accept("(")) {
    Operand inner = parseExpression(lexer, 1, depth + 1);
    lexer.expect(")");
    return inner;
  }
  if (!lexer.at("-") && !lexer.at("+") && !lexer.at("~"))
    return parseLiteral(lexer);
  const char symbol = lexer.take().text[0];
  Operand operand = parseUnary(lexer, depth + 1);
  if (symbol == '~')
    operand.value = ~operand.value;
  else if (symbol == '-' && operand.kind == Kind::Integer)
    operand.value = -operand.value;
  else if (symbol == '-')
    operand.value ^= uint64_t{1} << (operand.kind == Kind::Float32 ? 31 : 63);
  return operand;
}

Operand parseExpression(Lexer &lexer, int weakest, unsigned depth) {
  Operand left = parseUnary(lexer, depth);
  while (precedenceOf(lexer.peek().text) >= weakest) {
    const std::string_view symbol = lexer.take().text;
    const Operand right = parseExpression(lexer, precedenceOf(symbol) + 1, depth + 1);
    if (left.kind != Kind::Integer || right.kind != Kind::Integer)
      lexer.reject("arithmetic on floating-point constants is not supported");
    left.value = evaluate(lexer, symbol[0], left.value, right.value);
  }
  return left;
}

uint64_t integerOf(const Lexer &lexer, const Operand &constant) {
  if (constant.kind != Kind::Integer)
    lexer.reject("expected an integer");
  return constant.value;
}

} // namespace

Operand parseConstant(Lexer &lexer) { return parseExpression(lexer, 1, 0); }
uint64_t parseInteger(Lexer &lexer) { return integerOf(lexer, parseConstant(lexer)); }
uint64_t parseCount(Lexer &lexer) { return integerOf(lexer, parseLiteral(lexer)); }
int64_t parseOffset(Lexer &lexer) { return lexer.at("+") || lexer.at("-") ? parseInteger(lexer) : 0; }

uint64_t immediateBits(const Operand &immediate, Type type) {
  const uint64_t bits = immediate.value;
  if (type == Type::Pred)
    return bits != 0;
  if (immediate.kind == Kind::Float64 && sizeOf(type) == sizeof(float))
    return std::bit_cast<uint32_t>(static_cast<float>(std::bit_cast<double>(bits)));
  if (immediate.kind == Kind::Float32 && type == Type::F64)
    return std::bit_cast<uint64_t>(static_cast<double>(std::bit_cast<float>(static_cast<uint32_t>(bits))));
  return bits;
}

} // namespace hone::ptx
