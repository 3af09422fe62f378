#include "emulator/api/core/call.h"

#include "support/log.h"

#include <cstdio>
#include <unistd.h>

namespace hone::emulator {

constinit thread_local ThreadState thisThread;
constinit std::atomic<bool> driverIsInitialized = false;

std::shared_ptr<Context> runtimeContext() {
  if (!thisThread.context)
    thisThread.context = &ContextHandle::primary(0);
  require(thisThread.context->isPrimary || thisThread.context->live, cudaErrorContextIsDestroyed);
  thisThread.context->isRetainedByRuntime |= !thisThread.isInDriverCall;
  return thisThread.context->start();
}

cudaError_t statusOfCurrentException() {
  try {
    throw;
  } catch (const ApiError &error) {
    return error.code;
  } catch (const std::bad_alloc &) {
    return cudaErrorMemoryAllocation;
  } catch (const std::exception &error) {
    giveUp(error.what());
  }
}

void giveUp(std::string_view message) {
  std::fflush(nullptr);
  printNote(message);
  _exit(EXIT_FAILURE);
}

} // namespace hone::emulator
