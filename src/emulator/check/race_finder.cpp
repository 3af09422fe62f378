#include "emulator/check/race_finder.h"

#include <algorithm>
#include <cstring>

namespace hone::emulator {
namespace {

using Access = RaceFinder::Access;
using enum RaceFinder::Action;
using enum RaceFinder::Strength;

bool mayMeet(const Access &a, const Access &b) {
  const auto [weaker, stronger] = std::minmax(a.strength, b.strength);
  return (stronger >= Atomic && weaker >= Volatile) ||
         (stronger == Comparing && (a.action == Read || b.action == Read));
}

Mask warpBit(const Access &access) { return laneBit(access.stamp.thread / warpSize % warpSize); }

} // namespace

/// Prefers to keep accesses of different warps, as a warp's own are the likeliest to be ordered later.
void RaceFinder::keep(std::array<Access, 2> &slots, const Access &access) const {
  const auto isKnown = [&](const Access &other) {
    return ordering_->precedes(other.stamp, access.stamp.thread);
  };
  if (isKnown(slots[0]))
    slots[0] = access;
  else if (isKnown(slots[1]) || warpBit(slots[0]) != warpBit(access) || warpBit(slots[1]) == warpBit(access))
    slots[1] = access;
}

void RaceFinder::keepRead(size_t index, const Access &access) {
  auto &reads = cells_[index].reads;
  keep(reads, access);
  if (warpBit(reads[0]) != warpBit(reads[1]))
    summaries_[index].widelyRead = std::min(reads[0].stamp.time, reads[1].stamp.time);
}

std::optional<Access> RaceFinder::record(Cell &cell, const Access &access,
                                         std::optional<uint32_t> value) const {
  std::optional<Access> conflict;
  const auto consider = [&](const Access &earlier) {
    if (!ordering_->precedesAll(earlier.stamp.time) && !conflict &&
        !ordering_->precedes(earlier.stamp, access.stamp.thread) && !mayMeet(earlier, access))
      conflict = earlier;
  };
  // Many threads may store one value, and each may then read it.
  if (value && value == cell.value && !ordering_->precedes(cell.write.stamp, access.stamp.thread)) {
    cell.agreeing |= warpBit(cell.write) | warpBit(access);
    return std::nullopt;
  }
  if (access.action != Read || !(cell.agreeing & warpBit(access)))
    consider(cell.write);
  if (access.action != Read)
    for (const Access &read : cell.reads)
      consider(read);
  if (access.action != Update)
    for (const Access &update : cell.updates)
      consider(update);

  if (access.action == Write)
    cell = {.write = access, .value = value};
  else
    keep(access.action == Read ? cell.reads : cell.updates, access);
  return conflict;
}

[[gnu::flatten]] std::optional<Access> RaceFinder::record(const Access &access, size_t offset, size_t size,
                                                          const std::byte *data) {
  std::optional<Access> first;
  size_t index = offset >> std::countr_zero(granule_);
  for (size_t done = 0; done < size; done += granule_, ++index) {
    std::optional<uint32_t> value;
    if (data && granule_ == sizeof *value)
      std::memcpy(&value.emplace(), data + done, sizeof *value);
    else if (data)
      value = std::to_integer<uint32_t>(data[done]) | std::to_integer<uint32_t>(data[done + granule_ - 1])
                                                          << 8;
    if (const std::optional<Access> conflict = record(cells_[index], access, value); conflict && !first)
      first = conflict;
    if (access.action != Read)
      summaries_[index] = {.changed = std::max(cells_[index].write.stamp.time, access.stamp.time)};
  }
  return first;
}

std::optional<Access> RaceFinder::writeSince(uint32_t time, size_t offset, size_t size) const {
  for (size_t index = offset / granule_; index * granule_ < offset + size; ++index)
    if (cells_[index].write.stamp.time >= time)
      return cells_[index].write;
  return std::nullopt;
}

void RaceFinder::finish(size_t offset, size_t size, Ordering::Stamp stamp) {
  for (size_t index = offset / granule_; index * granule_ < offset + size; ++index)
    if (Cell &cell = cells_[index]; cell.write.stamp.time == Ordering::unfinished) {
      cell.write.stamp = stamp;
      summaries_[index].changed =
          std::max({stamp.time, cell.updates[0].stamp.time, cell.updates[1].stamp.time});
    }
}

} // namespace hone::emulator
