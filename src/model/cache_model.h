#pragma once

#include "model/locality.h"

namespace hone::model {

/// The caches as a launch has them.
struct Caches {
  double l1Bytes;
  double l2Bytes;
  /// That run at once, on one multiprocessor and on all.
  double blocksOnL1;
  double blocksOnL2;
};

/// How likely a wait is to go past each cache.
struct Misses {
  double l1 = 0;
  double l2 = 0;
};

struct Traffic {
  /// What the L1 caches ask of the L2, and the L2 of DRAM. Their waits mean nothing.
  Touches l2, dram;
  Misses ofFirstTouch, ofReuse;
};

/// How likely data is to be gone from a cache once so many other bytes have passed through it.
double missRatio(double bytesBetween, double capacity);

Traffic trafficOf(const Locality &locality, double blocks, const Caches &caches);

} // namespace hone::model
