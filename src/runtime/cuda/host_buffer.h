#pragma once

#include "protocol/tables.h"
#include "runtime/cuda/driver_api.h"

#include <memory>

namespace hone::runtime {

/// Device memory on its way to the host.
struct TableCopy {
  /// The bytes are valid once `done` is set. Pieces that could not be copied are dropped.
  protocol::TableBytes pieces;
  bool done = false;
};

/// A context's page-locked memory, through which the device tells the host things that neither waits for. It
/// goes with the context, as queued work may still write it.
class HostBuffer {
public:
  static constexpr size_t copyCapacity = size_t{256} << 10;

  /// May wait for the device.
  void allocate(const DriverApi &driver);
  /// Whether that has been tried.
  bool isSettled() const { return memory_ || broken_; }

  /// Returns null if there is no room for `count` more flags.
  volatile uint32_t *reserveFlags(size_t count);

  /// Whether no copy is under way. It completes one that has arrived.
  bool isFree(const DriverApi &driver);

  /// Queues the copy of each piece from its address. Needs a free buffer that has given out flags.
  std::shared_ptr<TableCopy> copy(const DriverApi &driver, protocol::TableBytes pieces,
                                  std::span<const uint64_t> addresses, CUstream stream);

private:
  char *memory_ = nullptr;
  CUevent copied_ = nullptr;
  size_t flagCount_ = 0;
  bool broken_ = false;
  std::shared_ptr<TableCopy> current_;
};

} // namespace hone::runtime
