#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace hone::ptx {

// clang-format off
enum class Type : uint8_t {
  Pred,
  B8, B16, B32, B64, B128,
  U8, U16, U32, U64,
  S8, S16, S32, S64,
  F16, F16x2, BF16, BF16x2, TF32, F32, F64,
};
// clang-format on

enum class Space : uint8_t { Generic, Global, Const, Shared, Local, Param };

/// Names are without their dot: "u32", "shared::cta".
std::optional<Type> typeNamed(std::string_view name);
std::optional<Space> spaceNamed(std::string_view name);

/// In bytes.
unsigned sizeOf(Type type);

constexpr bool isSigned(Type type) { return type >= Type::S8 && type <= Type::S64; }
constexpr bool isFloat(Type type) { return type >= Type::F16; }
constexpr bool isHalf(Type type) { return type >= Type::F16 && type <= Type::BF16x2; }

} // namespace hone::ptx
