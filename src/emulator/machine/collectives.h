#pragma once

#include "emulator/machine/lanes.h"

namespace hone::emulator {

/// Where the lanes of a warp meet for a shuffle, a vote or any other instruction with a mask of members.
/// Lanes meet when all that they name wait with the same mask, be it at different instructions.
class Collectives {
public:
  void start() { waiting_ = 0; }
  bool anyLaneWaits() const { return waiting_ != 0; }

  /// Sets the values that `lanes` bring.
  [[gnu::always_inline]] void publish(const Lanes<uint32_t> &values, Mask lanes) {
    writeLanes(published, values, lanes);
  }
  void publish(const Lanes<uint64_t> &values, Mask lanes);

  /// Each of `lanes` now waits for its `members`.
  void arrive(Mask lanes, const Lanes<Mask> &members);
  /// Makes participants of the lanes whose members have all come or exited, and says whether there are any. A
  /// mask that names lanes which will never come is undefined; `evenIncomplete` goes on without them.
  bool release(Mask live, bool evenIncomplete);

  /// For a collective's completion: the lanes that took part, and the value that each published.
  Mask participants = 0;
  alignas(Row) Lanes<uint32_t> published{}, publishedUpper{};

private:
  Lanes<Mask> awaited_{};
  Mask waiting_ = 0;
};

} // namespace hone::emulator
