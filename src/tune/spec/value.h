#pragma once

#include "support/error.h"

#include <nlohmann/json.hpp>

#include <span>

namespace hone::tune {

/// A Python bool, int, float, string or list. Integers have 64 bits.
using Value = nlohmann::json;

constexpr size_t maxListLength = 1'000'000;

class DivisionByZero : public Error {
public:
  DivisionByZero() : Error("division by zero") {}
};

// These have Python's meaning, and throw an Error where it would.

bool isTrue(const Value &value);
int64_t toInteger(const Value &value);
double toReal(const Value &value);

using Operator = Value (*)(const Value &, const Value &);
/// For an arithmetic or bitwise operator, or a comparison.
Operator operatorFor(std::string_view symbol);
Value elementOf(const Value &list, const Value &index);

using Builtin = Value (*)(std::span<const Value>);
/// Null if there is none of that name.
Builtin builtinNamed(std::string_view name);

} // namespace hone::tune
