#include "protocol/facts.h"

#include <fmt/format.h>

#include <map>

namespace hone::protocol {
namespace {

std::string describeFact(const Slot &slot, const Fact &fact) {
  switch (fact.kind) {
  case Fact::Kind::Unknown:
    return ":dynamic";
  case Fact::Kind::Equals:
    return slot.type == Slot::Type::Float ? fmt::format("={:#x}", fact.value)
                                          : fmt::format("={}", fact.value);
  case Fact::Kind::Below:
    return fmt::format("<{}", fact.value);
  case Fact::Kind::Aligned:
    return fmt::format(":aligned{}", fact.value);
  }
  return {};
}

} // namespace

std::string nameOf(const KernelSummary &kernel, const Place &place) {
  if (place.source != Place::Source::Parameter || place.index >= kernel.parameterNames.size() ||
      kernel.parameterNames[place.index].empty())
    return describePlace(place);
  return kernel.parameterNames[place.index] + (place.offset ? fmt::format("+{}", place.offset) : "");
}

std::string describeFacts(std::span<const Slot> slots, std::span<const Fact> facts) {
  std::string text;
  for (size_t i = 0; i < slots.size(); ++i) {
    text += (i ? " " : "") + describePlace(slots[i].place) + describeFact(slots[i], facts[i]);
    if (slots[i].access != Slot::Access::None)
      text += fmt::format(":group{}", facts[i].group);
  }
  return slots.empty() ? "any launch" : text;
}

std::string describeTables(const KernelSummary &kernel, std::span<const TablePiece> pieces) {
  std::map<TableSource, size_t> sizes;
  for (const TablePiece &piece : pieces)
    sizes[piece.source] += piece.bytes.size();
  std::string text;
  for (const auto &[source, size] : sizes)
    text += fmt::format("{} {} bytes {}", text.empty() ? " with" : ",", size,
                        source.kind == TableSource::Kind::Argument ? "of " + describePlace(source.place)
                        : source.kind == TableSource::Kind::Variable
                            ? "of " + kernel.variables.at(source.variable)
                            : "behind pointers");
  return text;
}

} // namespace hone::protocol
