// The call by which a library beside the runtime submits a routine.

#include "emulator/api/core/call.h"
#include "emulator/api/core/routine.h"

using namespace hone::emulator;

cudaError_t __cudaEmulatorSubmitRoutine(cudaStream_t handle, RoutineWork routine, bool waits) {
  const cudaError_t lastError = thisThread.lastError;
  const cudaError_t status = runtimeCall([&](Context &context) {
    Stream &stream = Stream::at(context, handle);
    if (waits)
      stream.requireNotCapturing();
    routine.context = stream.context.shared_from_this();
    stream.submit(std::move(routine), waits);
  });
  thisThread.lastError = lastError;
  return status;
}
