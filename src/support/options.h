#pragma once

#include "support/error.h"

#include <span>
#include <string>

namespace hone {

/// Takes `NAME=VALUE` or `NAME VALUE` from the front of `words`, for commands that pass the others on.
inline bool takeOption(std::span<const std::string> &words, const std::string &name, std::string &value) {
  if (words[0] != name && !words[0].starts_with(name + "="))
    return false;
  const bool separate = words[0] == name;
  value = !separate ? words[0].substr(name.size() + 1) : words.size() > 1 ? words[1] : "";
  if (value.empty())
    fail("{} needs a value", name);
  words = words.subspan(separate ? 2 : 1);
  return true;
}

} // namespace hone
