#pragma once

#include "runtime/driver_api.h"

#include <cstdint>
#include <thread>
#include <vector>

namespace hone {

/// Which streams of a context may still be running kernels. Loading a module can wait for all of the
/// context's work, which stalls the host, and deadlocks if a running kernel waits for a later launch.
class Activity {
public:
  /// Later launches have higher tickets.
  void noteLaunch(CUstream stream, uint64_t ticket, bool mayWait);
  /// The launches up to `ticket` have finished, in one stream or, if null, in all.
  void noteWait(CUstream stream, uint64_t ticket);

  /// Asks the driver only about `liveStream` and the default stream: others may have been destroyed.
  bool isIdle(const DriverApi &driver, CUstream liveStream);
  /// Whether a kernel that may not finish by itself could be running.
  bool hasWaitingKernel() const;

private:
  struct Stream {
    /// Null stands for all those past the limit.
    CUstream handle;
    /// Tells apart the per-thread default streams.
    std::thread::id thread;
    uint64_t lastLaunch;
    bool mayWait;

    bool is(CUstream other) const;
  };

  std::vector<Stream> busy_;
};

} // namespace hone
