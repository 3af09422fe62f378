// NVIDIA's driver loads this library into any program that has its path in CUDA_INJECTION64_PATH. It sums the
// times that CUPTI records for each kernel, and writes them to HONE_REPORT at exit.

#include "report/report.h"
#include "support/environment.h"
#include "support/error.h"
#include "support/files.h"
#include "support/log.h"

#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_runtime_cbid.h>
#include <dlfcn.h>
#include <mutex>
#include <unistd.h>

namespace hone::profiler {
namespace {

void *openCupti() {
  void *library = dlopen("libcupti.so.13", RTLD_NOW | RTLD_LOCAL);
  if (!library)
    fail("{}; install the CUDA toolkit's CUPTI", dlerror());
  return library;
}

/// Never destroyed, as CUPTI's thread may outlive the exit handlers.
struct Profile {
  std::filesystem::path path;
  pid_t owner = getpid();
  void *cupti = openCupti();
  std::mutex mutex;
  report::ReportBuilder report{report::gpuDevice};
};

Profile *profile = nullptr;

template <class Function> Function *findInCupti(const char *name) {
  void *function = dlsym(profile->cupti, name);
  if (!function)
    fail("CUPTI lacks {}", name);
  return reinterpret_cast<Function *>(function);
}

#define CUPTI(function) findInCupti<decltype(function)>(#function)

void require(CUptiResult result) {
  if (result == CUPTI_SUCCESS)
    return;
  const char *text = "unknown error";
  CUPTI(cuptiGetResultString)(result, &text);
  fail("CUPTI answered {}; is another profiler running?", text);
}

/// No exception may reach the driver or the program.
bool attempt(const auto &action) {
  try {
    action();
    return true;
  } catch (const std::exception &error) {
    printNote(fmt::format("cannot time the kernels: {}", error.what()));
    return false;
  }
}

void giveBuffer(uint8_t **buffer, size_t *size, size_t *maxRecords) {
  constexpr size_t bufferBytes = size_t{4} << 20;
  *buffer = static_cast<uint8_t *>(std::malloc(bufferBytes));
  *size = *buffer ? bufferBytes : 0;
  *maxRecords = 0;
}

void takeBuffer(CUcontext, uint32_t, uint8_t *buffer, size_t, size_t filled) {
  attempt([&] {
    const std::lock_guard lock(profile->mutex);
    const auto advance = CUPTI(cuptiActivityGetNextRecord);
    for (CUpti_Activity *record = nullptr; advance(buffer, filled, &record) == CUPTI_SUCCESS;) {
      // Later versions of the record only add members at its end.
      const auto *launch = reinterpret_cast<const CUpti_ActivityKernel10 *>(record);
      if (record->kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL || !launch->name)
        continue;
      report::KernelReport &kernel = profile->report.noteLaunch(launch->name);
      kernel.registers = launch->registersPerThread;
      // A kernel that was still running at exit has no end.
      kernel.nanoseconds +=
          launch->start != 0 && launch->end > launch->start ? launch->end - launch->start : 0;
    }
  });
  std::free(buffer);
}

void flushBeforeReset(void *, CUpti_CallbackDomain, CUpti_CallbackId, const void *data) {
  if (static_cast<const CUpti_CallbackData *>(data)->callbackSite == CUPTI_API_ENTER)
    attempt([] { require(CUPTI(cuptiActivityFlushAll)(0)); });
}

void writeReport() {
  if (profile->owner == getpid())
    attempt([] {
      require(CUPTI(cuptiActivityFlushAll)(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED));
      const std::lock_guard lock(profile->mutex);
      writeFileAtomically(profile->path, report::formatReport(profile->report.report()));
    });
}

void startProfile(const std::string &path) {
  profile = new Profile{.path = std::filesystem::absolute(path)};
  CUpti_SubscriberHandle subscriber = nullptr;
  require(CUPTI(cuptiSubscribe)(&subscriber, flushBeforeReset, nullptr));
  require(CUPTI(cuptiEnableCallback)(1, subscriber, CUPTI_CB_DOMAIN_RUNTIME_API,
                                     CUPTI_RUNTIME_TRACE_CBID_cudaDeviceReset_v3020));
  require(CUPTI(cuptiActivityRegisterCallbacks)(giveBuffer, takeBuffer));
  require(CUPTI(cuptiActivityEnable)(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
  // Last, so that it runs before CUPTI's own exit handlers.
  std::atexit(writeReport);
}

} // namespace
} // namespace hone::profiler

// NOLINTNEXTLINE(readability-identifier-naming): the driver asks for this name.
extern "C" [[gnu::visibility("default")]] int InitializeInjection() {
  if (const auto path = hone::environmentValue("HONE_REPORT"); path && !hone::profiler::profile)
    hone::profiler::attempt([&] { hone::profiler::startProfile(*path); });
  return 1;
}
