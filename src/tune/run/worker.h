#pragma once

#include "support/files.h"
#include "tune/run/outcome.h"

#include <functional>

namespace hone::tune {

/// A forked process that does one job, so that a crash, a hang or a spoilt CUDA context costs nothing else.
/// It and its children end with this process. Only a process with one thread and no CUDA may make one.
class Worker {
public:
  /// The job may throw a Rejection. Any other Error is taken for a fault of the whole run.
  explicit Worker(const std::function<std::string()> &job);
  Worker(const Worker &) = delete;
  Worker &operator=(const Worker &) = delete;
  ~Worker();

  /// Readable once it has ended.
  int descriptor() const { return descriptor_; }
  /// Waits for the job's answer, or throws what it threw. A crash or a missed deadline is a Rejection; a kill
  /// from outside says nothing of the job, and is an Error.
  std::string answer();

private:
  MemoryFile answer_;
  pid_t process_;
  int descriptor_;
};

/// In a worker: ends it with a Timeout unless this is called again in time. With 0 seconds there is no limit.
void setDeadline(double seconds, std::string_view activity = {});

} // namespace hone::tune
