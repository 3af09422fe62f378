#pragma once

#include <algorithm>
#include <string_view>

namespace hone {

inline bool isOneOf(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

} // namespace hone
