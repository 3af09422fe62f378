#pragma once

#include <cstddef>
#include <cstdint>

namespace hone::tune {

/// The numbers that an argument is made of.
enum class Element : uint8_t {
  Int8,
  UInt8,
  Int16,
  UInt16,
  Int32,
  UInt32,
  Int64,
  UInt64,
  Half,
  Float,
  Double
};

/// Calls `action` with a zero of the element's type.
auto withTypeOf(Element element, const auto &action) {
  // clang-format off
  switch (element) {
  case Element::Int8: return action(int8_t{});
  case Element::UInt8: return action(uint8_t{});
  case Element::Int16: return action(int16_t{});
  case Element::UInt16: return action(uint16_t{});
  case Element::Int32: return action(int32_t{});
  case Element::UInt32: return action(uint32_t{});
  case Element::Int64: return action(int64_t{});
  case Element::UInt64: return action(uint64_t{});
  case Element::Half: return action(_Float16{});
  case Element::Float: return action(float{});
  case Element::Double: break;
  }
  // clang-format on
  return action(double{});
}

inline size_t sizeOf(Element element) {
  return withTypeOf(element, [](auto zero) { return sizeof zero; });
}

} // namespace hone::tune
