// The C interface of libhone_runtime.so. No exception leaves it: on any failure the generic kernel runs.

#include "runtime/runtime.h"
#include "support/environment.h"
#include "support/log.h"

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <pthread.h>

namespace hone::runtime {
namespace {

/// Never destroyed, as the program's own destructors may launch kernels. Null in a forked child, which has
/// neither our thread nor a usable CUDA context, and may have inherited a held lock.
std::atomic<Runtime *> runtime = nullptr;

template <class Call> auto guarded(Call call) noexcept {
  struct KeepErrno {
    ~KeepErrno() { errno = saved; }
    int saved = errno;
  } const keep;
  try {
    if (Runtime *current = runtime)
      return call(*current);
  } catch (const std::exception &error) {
    log("{}", error.what());
  }
  return std::invoke_result_t<Call, Runtime &>();
}

constexpr HoneRuntime entries = {
    .launch =
        [](const HoneProgram *program, const HoneLaunch *launch) {
          return guarded([&](Runtime &current) { return current.launch(*program, *launch); });
        },
    .afterDeviceWait =
        [](const HoneProgram *program) {
          guarded([&](Runtime &current) { current.afterDeviceWait(*program); });
        },
    .afterKernelLoad =
        [](const HoneProgram *program) {
          guarded([&](Runtime &current) { current.afterKernelLoad(*program); });
        },
    .unload =
        [](const HoneProgram *program) { guarded([&](Runtime &current) { current.unload(*program); }); },
};

DataPolicy dataPolicy() {
  const std::string policy = environmentValue("HONE_SPECIALIZE_DATA").value_or("on");
  if (policy != "on" && policy != "memory" && policy != "off")
    printNote(fmt::format("HONE_SPECIALIZE_DATA={} is not on, memory or off; it is taken as off", policy));
  return policy == "on" ? DataPolicy::Cached : policy == "memory" ? DataPolicy::InMemory : DataPolicy::Off;
}

const HoneRuntime *start() noexcept {
  try {
    // compute-sanitizer would blame the program for our copies of its tables, and for our pinned memory.
    const char *usual = environmentValue("NV_SANITIZER_INJECTION_PORT_BASE") ? "off" : "auto";
    const std::string mode = environmentValue("HONE_SPECIALIZE").value_or(usual);
    if (mode != "auto" && mode != "eager") {
      if (mode != "off")
        printNote(fmt::format("HONE_SPECIALIZE={} is not auto, eager or off; specialisation is off", mode));
      return nullptr;
    }
    Policy policy = mode == "eager" ? Policy::eager() : Policy();
    policy.data = dataPolicy();
    policy.form = environmentValue("HONE_FORM").value_or("");
    runtime = new Runtime({.policy = std::move(policy),
                           .jit = installPrefix() / "bin/hone-jit",
                           .cache = cache::Cache::open()});
    pthread_atfork(nullptr, nullptr, [] { runtime = nullptr; });
    std::atexit([] { guarded([](Runtime &current) { current.stopCompiling(); }); });
    return &entries;
  } catch (const std::exception &error) {
    log("no variants: {}", error.what());
    return nullptr;
  }
}

} // namespace
} // namespace hone::runtime

[[gnu::visibility("default")]] const HoneRuntime *hone_runtime_v3() {
  static const HoneRuntime *const started = hone::runtime::start();
  return started;
}
