// NVRTC and nvJitLink make cubins, whose machine code the emulator cannot run. These stand in front of them,
// and have ptxas keep the PTX in each cubin, as it does for line information. So a cubin still runs after it
// has been linked with others, or cached for a later run.

#include "emulator/preload/real_calls.h"

#include <algorithm>
#include <alloca.h>
#include <cstdint>
#include <string_view>

namespace {

template <class Handle>
int callWithOption(const char *name, Handle handle, size_t count, const char *const *options,
                   const char *added) {
  auto *call = hone::emulator::realCall<int(Handle, int, const char *const *)>(name);
  // A debug build has its PTX anyway, and would warn.
  const auto asksForDebugging = [](const char *text) {
    const std::string_view option = text ? text : "";
    return option == "-G" || option == "-g" || option == "--device-debug";
  };
  constexpr size_t mostOptions = 1 << 16;
  if (count > mostOptions || (count != 0 && !options) ||
      std::any_of(options, options + count, asksForDebugging))
    return call(handle, count, options);
  auto **extended = static_cast<const char **>(alloca((count + 1) * sizeof added));
  *std::copy_n(options, count, extended) = added;
  return call(handle, count + 1, extended);
}

} // namespace

#pragma GCC visibility push(default)
extern "C" {

int nvrtcCompileProgram(void *program, int count, const char *const *options) {
  return callWithOption(__func__, program, count, options, "--ptxas-options=-lineinfo");
}

int nvJitLinkCreate(void **link, uint32_t count, const char *const *options) {
  return callWithOption(__func__, link, count, options, "-Xptxas=-lineinfo");
}

// The header calls it by the toolkit's version.
#define VERSIONED_CREATE(minor)                                                                              \
  [[gnu::alias("nvJitLinkCreate")]] decltype(nvJitLinkCreate) __nvJitLinkCreate_13_##minor;
VERSIONED_CREATE(0)
VERSIONED_CREATE(1)
VERSIONED_CREATE(2)
VERSIONED_CREATE(3)
VERSIONED_CREATE(4)
}
#pragma GCC visibility pop
