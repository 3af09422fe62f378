#pragma once

#include "runtime/cuda/activity.h"
#include "runtime/cuda/features.h"
#include "runtime/cuda/loader.h"

#include <set>

namespace hone::runtime {

/// A host that runs ahead of the device makes all its launches before a variant, a check or a time has come.
/// The pacer holds it back for those, but only while the device has work, and never for long.
class Pacer {
public:
  Pacer(const DriverApi &driver, const Features &features, const Activity &activity, Loader &loader)
      : driver_(driver), features_(features), activity_(activity), loader_(loader) {}

  /// Waits for something that the device will do. Returns whether that has happened.
  bool hold(const std::function<bool()> &isDone);
  /// The same for a mode that may block. After a failure it waits only briefly, until that succeeds.
  bool insist(std::chrono::seconds limit, const std::function<bool()> &isDone);

  /// For a stream that has got a launch, and is not being captured.
  void noteStream(CUstream stream);
  /// The runtime's own streams must be counted. Null if CUDA has none to give.
  CUstream createStream();

  /// Before a launch into a stream that is not being captured: if the loader has work and the device can be
  /// seen to have none, that is as good as a safe point. Returns whether it has made one.
  bool makeSafePoint(CUstream stream);

private:
  bool seesAllWork(CUstream stream);
  bool isIdle(CUstream stream) const;
  double seconds() const;

  const DriverApi &driver_;
  const Features &features_;
  const Activity &activity_;
  Loader &loader_;
  /// The work may have been waiting for the program.
  bool hasTimedOut_ = false;
  /// The ids of streams whose work the legacy stream waits for.
  std::set<uint64_t> blockingStreams_;
  uint64_t ownStreams_ = 0;
  /// Since the loader has begun to expect code.
  uint64_t launches_ = 0;
  double nextLoad_ = 0;
};

} // namespace hone::runtime
