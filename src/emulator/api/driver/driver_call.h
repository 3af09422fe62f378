#pragma once

// How the driver API's calls run. They share all state with the runtime's, but leave its last error alone.

#include "emulator/api/runtime/per_thread.h"

#include <cuda.h>

namespace hone::emulator {

/// The two APIs number their errors alike, but the runtime has a few more.
CUresult resultOf(cudaError_t status);

/// Throws an ApiError unless the thread has a live context.
std::shared_ptr<Context> driverContext();

/// A call that needs no context.
CUresult driverQuery(const auto &action) {
  return resultOf(statusOf([&] {
    require(driverIsInitialized, cudaErrorInitializationError);
    action();
  }));
}

CUresult driverCall(const auto &action) {
  if (thisThread.runsHostFunctions)
    return CUDA_ERROR_NOT_PERMITTED;
  return driverQuery([&] {
    const std::shared_ptr<Context> context = driverContext();
    context->requireHealthy();
    action(*context);
  });
}

/// Makes a runtime call on the driver's behalf, and throws its error.
void callRuntime(const auto &call) {
  const cudaError_t lastError = thisThread.lastError;
  const bool outer = std::exchange(thisThread.isInDriverCall, true);
  const cudaError_t status = call();
  thisThread.isInDriverCall = outer;
  thisThread.lastError = lastError;
  require(status == cudaSuccess, status);
}

CUresult viaRuntime(const auto &call) {
  return driverCall([&](Context &) { callRuntime(call); });
}

/// Becomes the other API's type of the same size.
template <class From> struct Converted {
  template <class To>
    requires(sizeof(To) == sizeof(From))
  operator To() const {
    return std::bit_cast<To>(value); // NOLINT(bugprone-bitwise-pointer-cast): handles are opaque pointers
  }

  From value;
};

inline void *pointerTo(CUdeviceptr address) { return reinterpret_cast<void *>(address); }

/// A driver call that is a runtime call but for the names of its types.
template <class Declared, auto Call, bool NeedsContext> struct Forwarded;

template <class... Arguments, auto Call, bool NeedsContext>
struct Forwarded<CUresult(Arguments...), Call, NeedsContext> {
  static CUresult call(Arguments... arguments) {
    const auto forward = [&] { return Call(Converted<Arguments>{arguments}...); };
    return NeedsContext ? viaRuntime(forward) : driverQuery([&] { callRuntime(forward); });
  }
};

struct EntryPoint {
  /// As cuGetProcAddress knows it, and as the library exports it.
  std::string_view name, symbol;
  /// The version of CUDA from which the name means this signature, if it had another before.
  unsigned since;
  void *plain, *perThread;
};

/// `Declared` checks the implementation's type.
template <class Declared, Declared *Implementation>
EntryPoint entryPointOf(std::string_view name, std::string_view symbol, unsigned since = 0) {
  return {name, symbol, since, reinterpret_cast<void *>(Implementation),
          reinterpret_cast<void *>(PerThread<Implementation>::call)};
}

// cuda.h makes a call's name a macro for its newest symbol, such as cuMemAlloc_v2.
#define HONE_QUOTED(text) #text
#define DRIVER_CALL(name, implementation, ...)                                                               \
  entryPointOf<decltype(name), implementation>(#name, HONE_QUOTED(name) __VA_OPT__(, ) __VA_ARGS__)
#define SAME_CALL(name, runtime, ...)                                                                        \
  entryPointOf<decltype(name), Forwarded<decltype(name), runtime, true>::call>(                              \
      #name, HONE_QUOTED(name) __VA_OPT__(, ) __VA_ARGS__)
#define SAME_QUERY(name, runtime)                                                                            \
  entryPointOf<decltype(name), Forwarded<decltype(name), runtime, false>::call>(#name, HONE_QUOTED(name))

/// For a call that cuda.h does not declare, such as the form that programs of an earlier CUDA use.
#define OTHER_CALL(name, symbol, implementation)                                                             \
  entryPointOf<std::remove_pointer_t<decltype(+(implementation))>, implementation>(name, symbol)

CopyWork copyOf(const CUDA_MEMCPY3D &given);

using EntryPoints = std::vector<EntryPoint>;

EntryPoints arrayEntryPoints();
EntryPoints contextEntryPoints();
EntryPoints graphEntryPoints();
EntryPoints memoryEntryPoints();
EntryPoints moduleEntryPoints();
EntryPoints streamEntryPoints();
EntryPoints tensorMapEntryPoints();
EntryPoints virtualMemoryEntryPoints();

} // namespace hone::emulator
