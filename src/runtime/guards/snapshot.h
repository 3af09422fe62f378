#pragma once

#include "runtime/cuda/host_buffer.h"
#include "runtime/guards/table_places.h"

namespace hone::runtime {

/// A copy of a launch's tables. It is queued in the launch's stream, and later launches find it finished, so
/// nobody waits. Nothing relies on its being consistent or current: the guard compares on the device.
class Snapshot {
public:
  /// Call it at each launch until it returns true.
  bool advance(const DeviceKernel &generic, HostBuffer &buffer, LaunchView &view,
               std::chrono::seconds waitLimit);

  /// Takes the bytes of a copy that the buffer has seen arrive.
  void collect();

  protocol::TableBytes bytes;

private:
  struct Request {
    protocol::TableBytes pieces;
    std::vector<uint64_t> addresses;

    void add(const protocol::TableSource &source, uint64_t origin, AddressRange range);
  };

  Request requestTables(std::span<const protocol::TableUse> tables, TablePlaces &places) const;
  Request requestTargets(std::span<const protocol::TableUse> tables, TablePlaces &places) const;

  std::shared_ptr<TableCopy> copy_;
  /// Each copy is waited for only once, as its stream may be held up for long.
  bool waited_ = false;
  /// Each round of copies follows the pointers that the last one brought.
  unsigned rounds_ = 0;
  size_t lastRoundStart_ = 0;
};

} // namespace hone::runtime
