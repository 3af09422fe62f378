#pragma once

#include "emulator/check/ordering.h"

#include <optional>

namespace hone::emulator {

/// Remembers recent accesses to each part of a cluster's shared memory, and finds those that nothing orders.
/// It keeps two of the reads that are not ordered among themselves, so it may miss a race, but never invents
/// one.
class RaceFinder {
public:
  enum class Action : uint8_t { Read, Write, Update };

  /// What an access may meet without making a race.
  enum class Strength : uint8_t {
    Plain,
    /// Any that is stronger.
    Volatile,
    /// Any but a plain one. A volatile load that a loop waits on counts as atomic.
    Atomic,
    /// Plain reads too, as a loop around a compare-and-swap begins with one.
    Comparing,
  };

  struct Access {
    Ordering::Stamp stamp;
    uint32_t site = 0;
    Action action = Action::Read;
    Strength strength = Strength::Plain;
  };

  /// All accesses are of whole granules, which have at most 4 bytes.
  RaceFinder(const Ordering &ordering, size_t bytes, unsigned granule)
      : ordering_(&ordering), granule_(granule), cells_((bytes + granule - 1) / granule),
        summaries_(cells_.size()) {}

  /// Records an access, and gives an earlier one that it races with, if there is any. `data` is what a
  /// write stores, if that is known.
  std::optional<Access> record(const Access &access, size_t offset, size_t size,
                               const std::byte *data = nullptr);

  /// Records a read and returns true if nothing has changed there since all threads last met, as is usual.
  bool recordSettledRead(const Access &access, size_t offset, size_t size) {
    const unsigned shift = std::countr_zero(granule_);
    for (size_t index = offset >> shift; index << shift < offset + size; ++index) {
      if (!ordering_->precedesAll(summaries_[index].changed))
        return false;
      if (ordering_->precedesAll(summaries_[index].widelyRead))
        keepRead(index, access);
    }
    return true;
  }

  /// A write to that range at `time` or later, if there is any.
  std::optional<Access> writeSince(uint32_t time, size_t offset, size_t size) const;

  /// Gives the unfinished writes in that range their final stamp.
  void finish(size_t offset, size_t size, Ordering::Stamp stamp);

private:
  struct Cell {
    Access write;
    std::array<Access, 2> reads, updates;
    std::optional<uint32_t> value;
    /// The warps, modulo 32, whose threads have stored that same value in no order.
    Mask agreeing = 0;
  };

  struct Summary {
    /// The latest time of a write or update.
    uint32_t changed = 0;
    /// If two warps have read it since, the earlier time. Further reads would add little.
    uint32_t widelyRead = 0;
  };

  void keepRead(size_t index, const Access &access);
  std::optional<Access> record(Cell &cell, const Access &access, std::optional<uint32_t> value) const;
  void keep(std::array<Access, 2> &slots, const Access &access) const;

  const Ordering *ordering_;
  unsigned granule_;
  std::vector<Cell> cells_;
  std::vector<Summary> summaries_;
};

} // namespace hone::emulator
