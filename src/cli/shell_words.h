#pragma once

#include <algorithm>
#include <cctype>
#include <string>

namespace hone::cli {

/// Whether the letter can stand in a path without quotes, in a shell or a Makefile.
inline bool isPathLetter(char letter) {
  const auto byte = static_cast<unsigned char>(letter);
  return std::isalnum(byte) || !isascii(byte) ||
         std::string_view("._-+/").find(letter) != std::string_view::npos;
}

inline bool needsQuotes(std::string_view path) { return !std::ranges::all_of(path, isPathLetter); }

/// `text` as one word of a POSIX shell.
inline std::string shellQuoted(std::string_view text) {
  std::string word = "'";
  for (const char letter : text)
    word += letter == '\'' ? std::string_view("'\\''") : std::string_view(&letter, 1);
  return word + "'";
}

} // namespace hone::cli
