#pragma once

#include "tune/spec/value.h"

namespace hone::tune {

inline bool isWordCharacter(char c) { return std::isalnum(static_cast<unsigned char>(c)) || c == '_'; }
inline bool isDigit(char c) { return c >= '0' && c <= '9'; }

/// Splits an expression in Python's syntax.
std::vector<std::string_view> tokensOf(std::string_view text);

Value numberIn(std::string_view token);

} // namespace hone::tune
