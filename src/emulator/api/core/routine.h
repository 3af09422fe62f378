#pragma once

// How a library beside the runtime, such as cuBLAS, puts host code in a stream. To the program a routine is a
// kernel, but it is neither counted nor reported.

#include <driver_types.h>

#include <functional>
#include <memory>

namespace hone::emulator {

/// What a routine may touch, which is what a kernel of its context may.
class RoutineMemory {
public:
  /// Fails the routine and its context, with a message, unless the range is allocated and aligned. `what`
  /// names the argument.
  virtual void require(const char *what, const void *start, size_t size, size_t alignment) const = 0;
  /// For the check of uninitialised reads.
  virtual void noteWrite(const void *start, size_t size) const = 0;

protected:
  ~RoutineMemory() = default;
};

class Context;

struct RoutineWork {
  /// Of the library's call.
  const char *name;
  std::function<void(const RoutineMemory &)> run;
  /// That of the stream it was submitted to, though a graph may be launched in another's.
  std::weak_ptr<Context> context{};
};

void perform(const RoutineWork &routine, const Context &context);

} // namespace hone::emulator

/// Leaves the thread's last error alone. One that `waits` cannot be captured.
extern "C" cudaError_t __cudaEmulatorSubmitRoutine(cudaStream_t stream, hone::emulator::RoutineWork routine,
                                                   bool waits);
