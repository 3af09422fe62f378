#pragma once

#include "protocol/messages.h"
#include "runtime/cuda/driver_api.h"
#include "runtime/guards/overlap.h"

#include <array>

namespace hone::runtime {

inline uint64_t volume(const dim3 &shape) { return uint64_t{shape.x} * shape.y * shape.z; }
template <class Shape> auto &along(Shape &shape, unsigned axis) {
  return axis == 0 ? shape.x : axis == 1 ? shape.y : shape.z;
}

/// One launch, as the guards see it.
class LaunchView {
public:
  LaunchView(const DriverApi &driver, const protocol::KernelSummary &kernel, const HoneLaunch &launch,
             bool first);

  uint64_t read(const protocol::Place &place) const;
  /// Whether the variant's facts hold. Its tables are another matter.
  bool satisfies(const protocol::Variant &variant);

  const HoneLaunch &launch;
  /// It is the kernel's first in this context.
  const bool first;
  /// A rough count of the instructions of all threads.
  const double work;

private:
  std::span<const uint64_t> readSlots(std::span<const protocol::Slot> slots);
  std::array<uint64_t, protocol::maxSlots> storage_;

public:
  /// One for each slot.
  const std::span<const uint64_t> values;
  Overlap overlap;
};

/// How much of the device's time a set of launches has taken.
struct Heat {
  uint64_t launches = 0;
  double work = 0;

  void add(const LaunchView &view) {
    ++launches;
    work += view.work;
  }

  /// Whether a compile for them would pay. What was seen once may never come again, but a kernel's first
  /// launch will, in the program's next run.
  bool paysAt(const LaunchView &view) const {
    constexpr uint64_t hotLaunches = 16;
    constexpr double hotWork = 1 << 24;
    return launches >= hotLaunches || ((launches > 1 || view.first) && work >= hotWork);
  }

  /// Whether they can bear a second compile, and a few launches of forms that may be slower.
  bool paysForTuning() const {
    constexpr uint64_t longLaunches = 64, shortLaunches = 16384;
    constexpr double tunedWork = 1 << 30;
    return launches >= (work >= tunedWork ? longLaunches : shortLaunches);
  }
};

} // namespace hone::runtime
