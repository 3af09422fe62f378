#include "runtime/cuda/driver_api.h"

#include "support/environment.h"
#include "support/error.h"

#include <array>
#include <dlfcn.h>
#include <filesystem>

namespace hone::runtime {

DriverApi::DriverApi(const HoneProgram &program)
    : DriverApi(DriverCalls([getEntryPoint = program.getDriverEntryPoint](const char *name, int version) {
        void *address = nullptr;
        cudaDriverEntryPointQueryResult found{};
        if (const cudaError_t error = getEntryPoint(name, &address, version, cudaEnableLegacyStream, &found))
          fail("CUDA cannot start, and gives error {}", static_cast<int>(error));
        return address;
      })) {}

DriverApi::DriverApi(const DriverCalls &calls)
    : DriverCalls(calls), modelledTime(reinterpret_cast<double (*)()>(findOptional("honeModelledTime"))) {
  if (const auto clock = reinterpret_cast<double (*)()>(findOptional("honeHostTime")); clock && clock() > 0)
    hostTime = clock;
  skipsBlocks = isEmulator() && modelledTime() >= 0 && environmentValue("HONE_EMULATOR_SAMPLE");
}

std::string DriverApi::describe(CUdevice device) const {
  std::array<char, 256> name{};
  deviceGetName(name.data(), name.size() - 1, device);
  if (isEmulator())
    return fmt::format("the emulator, as {}", name.data());
  // CUDA has no call for the driver's own version, which its file is named by.
  Dl_info library{.dli_fname = ""};
  dladdr(reinterpret_cast<void *>(init.function), &library);
  std::error_code ignored;
  return fmt::format("{} with {}", name.data(),
                     std::filesystem::canonical(library.dli_fname, ignored).filename().string());
}

int DriverApi::attribute(CUfunction function, CUfunction_attribute attribute) const {
  int value = 0;
  checkDriver(funcGetAttribute(&value, attribute, function), "cuFuncGetAttribute");
  return value;
}

int DriverApi::attribute(CUdevice device, CUdevice_attribute attribute) const {
  int value = 0;
  checkDriver(deviceGetAttribute(&value, attribute, device), "cuDeviceGetAttribute");
  return value;
}

void checkDriver(CUresult status, const char *what) {
  if (status != CUDA_SUCCESS)
    fail("{} failed with error {}", what, static_cast<int>(status));
}

} // namespace hone::runtime
