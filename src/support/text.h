#pragma once

#include <sstream>
#include <string>
#include <string_view>
#include <vector>

namespace hone {

/// What some editors put at the start of a UTF-8 file.
constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";

/// Empty parts are kept, but for one at the very end.
inline std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream{std::string(text)};
  for (std::string part; std::getline(stream, part, separator);)
    parts.push_back(part);
  return parts;
}

} // namespace hone
