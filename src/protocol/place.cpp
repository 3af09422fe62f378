#include "protocol/place.h"

#include <fmt/format.h>

namespace hone::protocol {

std::string describePlace(const Place &place) {
  if (place.source != Place::Source::Parameter)
    return fmt::format("{}.{}", place.source == Place::Source::Block ? "block" : "grid", "xyz"[place.index]);
  return place.offset ? fmt::format("arg{}+{}", place.index, place.offset)
                      : fmt::format("arg{}", place.index);
}

} // namespace hone::protocol
