#include "runtime/guards/table_places.h"

#include <algorithm>

namespace hone::runtime {

using Kind = protocol::TableSource::Kind;

uint64_t TablePlaces::origin(const protocol::TableSource &source) const {
  return source.kind == Kind::Argument   ? view_.read(source.place)
         : source.kind == Kind::Variable ? generic_.variables()[source.variable].begin
                                         : 0;
}

AddressRange TablePlaces::homeOf(const protocol::TableSource &source, uint64_t address) {
  const std::span variables = generic_.variables();
  if (source.kind == Kind::Variable)
    return variables[source.variable];
  const Allocation home = view_.memory.find(address);
  const bool isForeign = home.kind != Allocation::Kind::Managed && home.device != generic_.ordinal();
  // The kernel may write a variable by its name, which no argument shows.
  if (!home.isPlain() || isForeign ||
      (home.kind == Allocation::Kind::Pooled && source.kind == Kind::Address) ||
      std::ranges::any_of(variables,
                          [&](const AddressRange &variable) { return variable.meets(home.range); }))
    return {};
  view_.memory.rely(home);
  return home.range;
}

bool TablePlaces::isSafe(const protocol::TableSource &source, AddressRange bytes) {
  const AddressRange home = homeOf(source, bytes.begin);
  const auto use = std::ranges::find(view_.kernel.tables, source, &protocol::TableUse::source);
  const bool constant = use != view_.kernel.tables.end() && use->constant;
  return !bytes.empty() && home.holds(bytes) && (constant || view_.overlap.spares(bytes));
}

uint64_t TablePlaces::bytesLeft(const protocol::Place &place) {
  // A node outlives the allocations that it was decided for.
  if (view_.isInGraph)
    return 0;
  const uint64_t start = view_.read(place);
  const AddressRange home = homeOf({.kind = Kind::Argument}, start);
  return home.empty() ? 0 : home.end - start;
}

bool TablePlaces::areSafe(const protocol::TableBytes &folded) {
  // The pieces are sorted, and those in one allocation are checked as one.
  for (auto piece = folded.begin(); piece != folded.end();) {
    const protocol::TableSource &source = piece->source;
    const uint64_t start = origin(source);
    if (start % protocol::tableWordSize != piece->phase)
      return false;
    AddressRange bytes{start + piece->offset, start + piece->end()};
    const AddressRange home = homeOf(source, bytes.begin);
    for (++piece; piece != folded.end() && piece->source == source && start + piece->end() <= home.end;
         ++piece)
      bytes.end = start + piece->end();
    if (!isSafe(source, bytes))
      return false;
  }
  return true;
}

} // namespace hone::runtime
