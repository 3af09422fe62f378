#pragma once

#include "runtime/driver_api.h"

#include <cstdint>
#include <thread>
#include <vector>

namespace hone {

/// Which streams may still be running kernels. Loading a module can wait for all of a context's work, which
/// stalls the host, and deadlocks if a running kernel waits for a later launch.
class Activity {
public:
  void noteLaunch(uint64_t context, CUstream stream, bool mayWait);

  /// Stands for all launches so far.
  uint64_t ticket() const { return launches_; }
  /// The launches up to `ticket` have finished, in one stream or, if null, in all.
  void noteWait(uint64_t context, CUstream stream, uint64_t ticket);

  /// Asks the driver only about `liveStream` and the default stream: others may have been destroyed.
  bool isIdle(const DriverApi &driver, uint64_t context, CUstream liveStream);
  /// Whether a kernel that may not finish by itself could be running.
  bool hasWaitingKernel(uint64_t context) const;

private:
  struct Stream {
    uint64_t context;
    /// Null stands for all those past the limit.
    CUstream handle;
    /// Tells apart the per-thread default streams.
    std::thread::id thread;
    uint64_t lastLaunch;
    bool mayWait;

    bool is(uint64_t otherContext, CUstream otherHandle) const;
  };

  std::vector<Stream> busy_;
  uint64_t launches_ = 0;
};

} // namespace hone
