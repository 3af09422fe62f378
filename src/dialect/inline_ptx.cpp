#include "dialect/inline_ptx.h"

#include <cctype>
#include <charconv>

namespace hone::dialect {

std::string escapeRegisterNames(std::string_view assembly) {
  std::string text;
  for (size_t at = 0; at < assembly.size(); ++at) {
    text += assembly[at];
    if (assembly[at] != '%' || at + 1 == assembly.size())
      continue;
    const unsigned char next = assembly[at + 1];
    if (next == '%')
      text += assembly[++at];
    else if (std::isalpha(next) || next == '_')
      text += '%';
  }
  return text;
}

std::string unescapePercents(std::string_view assembly) {
  std::string text;
  for (size_t at = 0; at < assembly.size(); ++at) {
    text += assembly[at];
    if (assembly.substr(at).starts_with("%%"))
      ++at;
  }
  return text;
}

std::string spliceOperand(std::string_view assembly, unsigned index, std::string_view text) {
  std::string result;
  for (size_t at = 0; at < assembly.size();) {
    // An operand is $1 or ${1:modifier}, and $$ is a dollar sign.
    const std::string_view rest = assembly.substr(at);
    const size_t prefix = rest.starts_with("${") || rest.starts_with("$$") ? 2 : 1;
    unsigned operand = 0;
    const auto [end, error] = std::from_chars(rest.data() + prefix, rest.data() + rest.size(), operand);
    if (rest[0] != '$' || rest.starts_with("$$") || error != std::errc()) {
      result += rest.substr(0, prefix);
      at += prefix;
    } else if (operand != index) {
      // In braces, as the text that follows may come to begin with a digit.
      result += "${" + std::to_string(operand - (operand > index)) + (prefix == 2 ? "" : "}");
      at = end - assembly.data();
    } else {
      for (const char letter : text)
        result.append(letter == '$' ? 2 : 1, letter);
      at = prefix == 2 ? assembly.find('}', at) + 1 : end - assembly.data();
    }
  }
  return result;
}

} // namespace hone::dialect
