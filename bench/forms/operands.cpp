#include "operands.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>

namespace hone::instruction_forms {
namespace {

using Values = std::vector<uint64_t>;

struct FloatFormat {
  int exponentBits, fractionBits;

  int bias() const { return (1 << (exponentBits - 1)) - 1; }
  uint64_t sign() const { return uint64_t{1} << (exponentBits + fractionBits); }
  uint64_t smallestNormal() const { return uint64_t{1} << fractionBits; }
  uint64_t infinity() const { return sign() - smallestNormal(); }

  /// Rounds towards zero.
  uint64_t encode(double magnitude) const {
    const int exponent = std::max(std::ilogb(magnitude), 1 - bias());
    if (exponent > bias())
      return infinity() - 1;
    return (exponent + bias() - 1) * smallestNormal() +
           static_cast<uint64_t>(std::ldexp(magnitude, fractionBits - exponent));
  }

  double decode(uint64_t bits) const {
    const uint64_t magnitude = bits & (sign() - 1);
    const int exponent = std::max(static_cast<int>(magnitude >> fractionBits), 1);
    const auto significand = static_cast<double>(magnitude - (exponent - 1) * smallestNormal());
    const double value = magnitude > infinity() ? NAN
                         : magnitude == infinity()
                             ? INFINITY
                             : std::ldexp(significand, exponent - bias() - fractionBits);
    return bits & sign() ? -value : value;
  }
};

std::optional<FloatFormat> formatOf(const std::string &type) {
  if (type.starts_with("bf16"))
    return FloatFormat{8, 7};
  if (type.starts_with("f16"))
    return FloatFormat{5, 10};
  if (type == "f32" || type == "angle")
    return FloatFormat{8, 23};
  return type == "f64" ? std::optional(FloatFormat{11, 52}) : std::nullopt;
}

// In each list, the most telling values come first.

Values floatValues(const FloatFormat &format) {
  const uint64_t minus = format.sign(), one = format.encode(1), normal = format.smallestNormal();
  const uint64_t infinity = format.infinity(), quietNan = infinity + normal / 2;
  Values values = {0,
                   minus + one,
                   one + 1,
                   1,
                   infinity - 1,
                   minus + infinity,
                   quietNan,
                   minus,
                   format.encode(1.0 / 3),
                   one,
                   infinity,
                   minus + infinity + 5,
                   normal,
                   minus + normal - 1,
                   one - 1,
                   minus + infinity - 1,
                   format.encode(3)};
  // Ties of rounding, and the ends of narrower formats and of the integers.
  for (const double value :
       {0.5, 1.5, 2.5, 1 + 0x1p-8, 1 + 0x1p-11, 1 + 0x1p-24, 0x1.8p-24, 0x1.8p-149, 0x1p-127, 127.5, 256.0,
        32768.0, 65520.0, 0x1p31, 0x1p32, 0x1p63, 0x1p64, 0x1p128})
    values.insert(values.end(), {format.encode(value), minus + format.encode(value)});
  return values;
}

Values integerValues(unsigned bits) {
  const uint64_t all = ~uint64_t{0} >> (64 - bits), top = all / 2 + 1, half = uint64_t{1} << bits / 2;
  Values values = {0,
                   all,
                   1,
                   top,
                   top - 1,
                   0x9e3779b97f4a7c15,
                   7,
                   half,
                   all - 6,
                   half - 1,
                   top + 1,
                   2,
                   0x5555555555555555,
                   0x800000,
                   0x1000001,
                   0x1000003,
                   0x80,
                   0x8000,
                   0xffe1,
                   0x101,
                   0x80000000,
                   0x20000000000001,
                   0x8000008000000001};
  for (uint64_t &value : values)
    value &= all;
  return values;
}

Values valuesOf(const std::string &type) {
  if (type == "pred")
    return {0, 1};
  if (type == "count")
    return {0, 5, 31, 32, 0xffffffff, 1, 64, 0x181f, 0x104, 16, 33, 63, 15, 255};
  if (type == "angle") {
    Values values;
    for (const float angle : {0.0F, -0.0F, 1e-40F, 0.25F, -1.0F, 2.0F, 3.0F, -50.0F, INFINITY, NAN})
      values.push_back(std::bit_cast<uint32_t>(angle));
    return values;
  }
  const std::optional<FloatFormat> format = formatOf(type);
  if (!format)
    return integerValues(std::stoi(type.substr(1)));
  Values values = floatValues(*format);
  if (type.ends_with("x2"))
    for (size_t index = 0; index + 1 < values.size(); ++index)
      values[index] |= values[index + 1] << 16;
  return values;
}

} // namespace

unsigned bitsOf(const std::string &type) {
  if (type == "pred")
    return 1;
  if (type.ends_with("64"))
    return 64;
  return type.ends_with("16") || type.ends_with("8") ? 16 : 32;
}

std::vector<Values> edgeOperands(const std::vector<std::string> &types) {
  constexpr size_t valuesForArity[] = {0, 64, 18, 8, 5};
  std::vector<Values> tuples = {{}};
  for (const std::string &type : types) {
    Values values = valuesOf(type);
    values.resize(std::min(values.size(), valuesForArity[types.size()]));
    std::vector<Values> longer;
    for (const Values &tuple : tuples)
      for (const uint64_t value : values)
        longer.emplace_back(tuple).push_back(value);
    tuples = std::move(longer);
  }
  return tuples;
}

bool areClose(const std::string &type, uint64_t first, uint64_t second) {
  // The loosest of the documented errors: relative for tanh on bf16, absolute for lg2 near 1.
  constexpr double relativeError = 0x1p-6, absoluteError = 0x1p-18;
  const FloatFormat format = formatOf(type).value_or(FloatFormat{8, 23});
  const auto closeAt = [&](unsigned shift) {
    const double a = format.decode(first >> shift), b = format.decode(second >> shift);
    if (!std::isfinite(a) || !std::isfinite(b))
      return a == b || (std::isnan(a) && std::isnan(b));
    const double relative = format.fractionBits > 10 ? relativeError / 16 : relativeError;
    return std::fabs(a - b) <= std::max(std::fabs(b) * relative, absoluteError);
  };
  return closeAt(0) && (!type.ends_with("x2") || closeAt(16));
}

} // namespace hone::instruction_forms
