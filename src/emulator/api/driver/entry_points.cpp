// The three ways to the driver API: cudaGetDriverEntryPoint, cuGetProcAddress, and the symbols of
// libcuda.so.1.

#include "emulator/api/core/reporting.h"
#include "emulator/api/driver/driver_call.h"

#include <fmt/format.h>

#include <dlfcn.h>
#include <filesystem>

namespace hone::emulator {
namespace {

const EntryPoints &entryPoints();

/// A signature that a call of the real driver has, from that version of CUDA on.
struct Form {
  std::string_view name;
  unsigned since;
  /// Stands in for it where the emulator lacks it.
  void (*refusal)();
};

[[noreturn]] void refuseForm(std::string_view name, unsigned since) {
  const bool hasOthers = std::ranges::count(entryPoints(), name, &EntryPoint::name) != 0;
  giveUp(fmt::format("the emulator does not support {}{}", name,
                     hasOthers ? fmt::format(" in its form of CUDA {}.{}", since / 1000, since % 1000 / 10)
                               : ""));
}

constexpr Form forms[] = {
#define DRIVER_FORM(name, since) {#name, since, [] { refuseForm(#name, since); }},
#include "driver_forms.inc"
};

/// Null if there is none up to that version.
const auto *newestOf(const auto &candidates, std::string_view name, unsigned version) {
  decltype(std::data(candidates)) newest = nullptr;
  for (const auto &candidate : candidates)
    if (candidate.name == name && candidate.since <= version && (!newest || candidate.since > newest->since))
      newest = &candidate;
  return newest;
}

/// Every call of the real driver is found, as libraries fetch many that they never make.
std::pair<void *, CUdriverProcAddressQueryResult> lookUp(std::string_view name, unsigned version,
                                                         bool perThread) {
  const Form *form = newestOf(forms, name, version);
  if (!form && newestOf(forms, name, CUDA_VERSION))
    return {nullptr, CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT};
  if (const EntryPoint *entry = newestOf(entryPoints(), name, version))
    return {perThread ? entry->perThread : entry->plain, CU_GET_PROC_ADDRESS_SUCCESS};
  if (form)
    return {reinterpret_cast<void *>(form->refusal), CU_GET_PROC_ADDRESS_SUCCESS};
  return {nullptr, CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND};
}

CUresult getProcAddress(const char *name, void **address, int version, cuuint64_t flags,
                        CUdriverProcAddressQueryResult *result) {
  if (!name || !address || version > CUDA_VERSION || flags > CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM)
    return CUDA_ERROR_INVALID_VALUE;
  const auto [found, outcome] = lookUp(name, version, flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
  *address = found;
  giveIfWanted(result, outcome);
  return CUDA_SUCCESS;
}

CUresult getProcAddressWithoutResult(const char *name, void **address, int version, cuuint64_t flags) {
  const CUresult status = getProcAddress(name, address, version, flags, nullptr);
  return status == CUDA_SUCCESS && !*address ? CUDA_ERROR_NOT_FOUND : status;
}

/// NVIDIA's libraries, and the runtime that each has inside, work through tables that are not documented.
[[gnu::noinline]] CUresult getExportTable(const void **table, const CUuuid *) {
  Dl_info caller{};
  dladdr(__builtin_return_address(0), &caller);
  const std::string file = std::filesystem::path(caller.dli_fname ? caller.dli_fname : "").filename();
  // The compilers only look for a cache there.
  if (file.starts_with("libnvrtc") || file.starts_with("libnvJitLink") || file.starts_with("libnvvm")) {
    giveIfWanted(table, nullptr);
    return CUDA_ERROR_NOT_SUPPORTED;
  }
  constexpr std::string_view closedLibraries[] = {"libcublas",   "libcudnn",  "libcufft",    "libcufile",
                                                  "libcupti",    "libcurand", "libcusolver", "libcusparse",
                                                  "libcutensor", "libnpp",    "libnvjpeg"};
  const bool isClosed =
      std::ranges::any_of(closedLibraries, [&](std::string_view prefix) { return file.starts_with(prefix); });
  giveUp(fmt::format(
      "the emulator does not support {}, which needs NVIDIA's own driver: {}", file,
      isClosed ? "it is a closed library, and runs only on a GPU"
               : "it holds a static CUDA runtime, and was stripped or loaded late. As it is "
                 "built, it runs only on a GPU; a build from source with -cudart shared runs here"));
}

CUresult getErrorName(CUresult error, const char **name) {
  constexpr std::pair<CUresult, const char *> names[] = {
#define DRIVER_ERROR(name) {name, #name},
#include "driver_errors.inc"
  };
  const auto *found = std::ranges::find(names, error, &std::pair<CUresult, const char *>::first);
  giveIfWanted(name, found != std::end(names) ? found->second : nullptr);
  return name && *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult getErrorString(CUresult error, const char **text) {
  const CUresult status = getErrorName(error, text);
  if (status == CUDA_SUCCESS)
    *text = cudaGetErrorString(static_cast<cudaError_t>(error));
  return status;
}

CUresult initialize(unsigned flags) {
  return resultOf(statusOf([&] {
    require(flags == 0);
    claimReport();
    driverIsInitialized = true;
  }));
}

CUresult getVersion(int *version) {
  giveIfWanted(version, CUDA_VERSION);
  return version ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

/// It does nothing on a GPU either, unless a profiler is attached.
CUresult switchProfiler() {
  return driverCall([](Context &) {});
}

const EntryPoints &entryPoints() {
  static const EntryPoints &all = *[] {
    auto *entries =
        new EntryPoints{DRIVER_CALL(cuInit, initialize),
                        DRIVER_CALL(cuDriverGetVersion, getVersion),
                        DRIVER_CALL(cuGetErrorName, getErrorName),
                        DRIVER_CALL(cuGetErrorString, getErrorString),
                        DRIVER_CALL(cuGetExportTable, getExportTable),
                        DRIVER_CALL(cuGetProcAddress, getProcAddress, 12000),
                        OTHER_CALL("cuGetProcAddress", "cuGetProcAddress", getProcAddressWithoutResult),
                        OTHER_CALL("cuProfilerStart", "cuProfilerStart", switchProfiler),
                        OTHER_CALL("cuProfilerStop", "cuProfilerStop", switchProfiler)};
    // For Hone's runtime, which picks among the forms of a variant by the first, and paces its compiles by
    // the second.
    for (const auto &[name, clock] :
         {std::pair{"honeModelledTime", &modelledTimeSoFar}, {"honeHostTime", &hostTime}})
      entries->push_back({name, "", 0, reinterpret_cast<void *>(clock), reinterpret_cast<void *>(clock)});
    // It must see who calls it.
    EntryPoint &exportTable = *std::ranges::find(*entries, "cuGetExportTable", &EntryPoint::name);
    exportTable.perThread = exportTable.plain;
    for (const auto part :
         {arrayEntryPoints, contextEntryPoints, graphEntryPoints, memoryEntryPoints, moduleEntryPoints,
          streamEntryPoints, tensorMapEntryPoints, virtualMemoryEntryPoints})
      std::ranges::copy(part(), std::back_inserter(*entries));
    return entries;
  }();
  return all;
}

} // namespace

std::shared_ptr<Context> driverContext() {
  require(thisThread.context != nullptr, cudaErrorDeviceUninitialized);
  require(thisThread.context->live != nullptr, cudaErrorContextIsDestroyed);
  return thisThread.context->live;
}

CUresult resultOf(cudaError_t status) {
  switch (status) {
  case cudaErrorInvalidConfiguration:
  case cudaErrorInvalidPitchValue:
  case cudaErrorInvalidMemcpyDirection:
  case cudaErrorInvalidChannelDescriptor:
  case cudaErrorInvalidFilterSetting:
  case cudaErrorInvalidNormSetting:
    return CUDA_ERROR_INVALID_VALUE;
  case cudaErrorInvalidDeviceFunction:
    return CUDA_ERROR_INVALID_HANDLE;
  default:
    return static_cast<CUresult>(status);
  }
}

} // namespace hone::emulator

using namespace hone::emulator;

cudaError_t cudaGetDriverEntryPointByVersion(const char *name, void **address, unsigned version,
                                             unsigned long long flags,
                                             cudaDriverEntryPointQueryResult *result) {
  return deviceQuery([&] {
    require(name != nullptr && version <= CUDA_VERSION && flags <= cudaEnablePerThreadDefaultStream);
    const bool perThread = flags == cudaEnablePerThreadDefaultStream ||
                           (flags == cudaEnableDefault && thisThread.defaultStreamIsPerThread);
    const auto [found, outcome] = lookUp(name, version, perThread);
    output(address) = found;
    giveIfWanted(result, Converted{outcome});
  });
}

cudaError_t cudaGetDriverEntryPoint(const char *name, void **address, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult *result) {
  return cudaGetDriverEntryPointByVersion(name, address, CUDART_VERSION, flags, result);
}

/// For libcuda.so.1. Null if the emulator lacks it.
extern "C" void *__cudaEmulatorDriverSymbol(const char *name) {
  std::string_view symbol = name;
  const bool perThread = symbol.ends_with("_ptsz") || symbol.ends_with("_ptds");
  if (perThread)
    symbol = symbol.substr(0, symbol.rfind('_'));
  const auto found = std::ranges::find(entryPoints(), symbol, &EntryPoint::symbol);
  return found == entryPoints().end() ? nullptr : perThread ? found->perThread : found->plain;
}
