#include "emulator/api/call.h"

#include "support/log.h"

#include <cstdio>
#include <pthread.h>
#include <unistd.h>

namespace hone::emulator {

constinit thread_local ThreadState thisThread;

std::recursive_mutex &apiMutex() {
  static std::recursive_mutex mutex;
  // A child starts with consistent state and a fresh lock: it could not release one held under its parent's
  // id.
  [[maybe_unused]] static const int forkHandlers =
      pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, [] { std::construct_at(&mutex); });
  return mutex;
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
