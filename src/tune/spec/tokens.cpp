#include "tune/spec/tokens.h"

#include <charconv>

namespace hone::tune {
namespace {

constexpr size_t maxLength = 64 * 1024;

size_t lengthOfToken(std::string_view text) {
  if (text[0] == '\'' || text[0] == '"') {
    const size_t end = text.find_first_of(std::string{text[0], '\\'}, 1);
    if (end == text.npos || text[end] == '\\')
      fail("a string has no end, or has a backslash");
    return end + 1;
  }
  if (isDigit(text[0]) || (text[0] == '.' && text.size() > 1 && isDigit(text[1]))) {
    double ignored = 0;
    const auto afterReal = std::from_chars(text.begin(), text.end(), ignored).ptr;
    return std::find_if_not(afterReal, text.end(), isWordCharacter) - text.begin();
  }
  if (isWordCharacter(text[0]))
    return std::ranges::find_if_not(text, isWordCharacter) - text.begin();
  for (const std::string_view pair : {"**", "//", "<<", ">>", "<=", ">=", "==", "!="})
    if (text.starts_with(pair))
      return 2;
  // All of a character that takes several bytes, so that a message can show it.
  return std::find_if(text.begin() + 1, text.end(), [](char c) { return (c & 0xc0) != 0x80; }) - text.begin();
}

} // namespace

std::vector<std::string_view> tokensOf(std::string_view text) {
  if (text.size() > maxLength)
    fail("it is longer than {} characters", maxLength);
  std::vector<std::string_view> tokens;
  for (size_t at = 0; (at = text.find_first_not_of(" \t\r\n", at)) != text.npos; at += tokens.back().size())
    tokens.push_back(text.substr(at, lengthOfToken(text.substr(at))));
  return tokens;
}

Value numberIn(std::string_view token) {
  const auto reads = [](std::string_view text, auto &number, auto... base) {
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base...);
    return error == std::errc() && end == text.end();
  };
  std::string digits(token);
  std::erase(digits, '_');
  if (int64_t whole = 0; digits.starts_with("0x") ? reads(digits.substr(2), whole, 16) : reads(digits, whole))
    return whole;
  if (double real = 0; digits.find_first_of(".eE") != digits.npos && reads(digits, real))
    return real;
  fail("{} is not a number of 64 bits", token);
}

} // namespace hone::tune
