#include "dialect/inline_ptx.h"

#include <cctype>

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

} // namespace hone::dialect
