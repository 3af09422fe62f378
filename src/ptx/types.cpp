#include "ptx/types.h"

#include <iterator>
#include <utility>

namespace hone::ptx {
namespace {

struct TypeFacts {
  std::string_view name;
  unsigned size;
};

/// In the order of `Type`.
constexpr TypeFacts types[] = {{"pred", 1}, {"b8", 1},  {"b16", 2}, {"b32", 4},   {"b64", 8},  {"b128", 16},
                               {"u8", 1},   {"u16", 2}, {"u32", 4}, {"u64", 8},   {"s8", 1},   {"s16", 2},
                               {"s32", 4},  {"s64", 8}, {"f16", 2}, {"f16x2", 4}, {"bf16", 2}, {"bf16x2", 4},
                               {"tf32", 4}, {"f32", 4}, {"f64", 8}};

constexpr std::pair<std::string_view, Space> spaces[] = {{"global", Space::Global},
                                                         {"const", Space::Const},
                                                         {"shared", Space::Shared},
                                                         {"shared::cta", Space::Shared},
                                                         {"shared::cluster", Space::Shared},
                                                         {"local", Space::Local},
                                                         {"param", Space::Param},
                                                         {"param::entry", Space::Param},
                                                         {"param::func", Space::Param}};

} // namespace

std::optional<Type> typeNamed(std::string_view name) {
  for (size_t index = 0; index < std::size(types); ++index)
    if (types[index].name == name)
      return static_cast<Type>(index);
  return std::nullopt;
}

std::optional<Space> spaceNamed(std::string_view name) {
  for (const auto &[spelling, space] : spaces)
    if (spelling == name)
      return space;
  return std::nullopt;
}

unsigned sizeOf(Type type) { return types[static_cast<size_t>(type)].size; }

} // namespace hone::ptx
