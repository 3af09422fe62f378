#pragma once

#include "runtime/life/policy.h"

#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace hone::runtime {

/// A driver that runs nothing, for what the emulator cannot show: a busy device, several devices, and
/// variants that differ from the generic kernel in their resources.
struct FakeDriver {
  using Attributes = std::map<CUfunction_attribute, int>;

  FakeDriver();
  /// A program whose cudart answers from the latest FakeDriver.
  static HoneProgram program(const HoneObject *objects);

  static inline thread_local uint64_t context;
  /// Runs inside the next load.
  std::function<void()> whileLoading = [] {};
  CUmoduleLoadingMode loadingMode = CU_MODULE_LAZY_LOADING;
  bool busy = false;
  /// One for each event.
  std::deque<CUstream> recordedIn;
  /// The name of an entry that cannot be launched.
  std::string refused;
  bool capturing = false;
  CUstreamCaptureMode captureMode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  Attributes generic = {{CU_FUNC_ATTRIBUTE_PTX_VERSION, 80},
                        {CU_FUNC_ATTRIBUTE_NUM_REGS, 32},
                        {CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1024}};
  /// What each variant starts with.
  Attributes variant = generic;

  std::deque<Attributes> loaded;
  CUstreamCaptureMode modeAtLoad = CU_STREAM_CAPTURE_MODE_GLOBAL;
  const Attributes *launched = nullptr;
  CUstream launchedStream = nullptr;
  unsigned launchedBlocks = 0;
  /// Runs inside the next launch.
  std::function<void()> whileLaunching = [] {};

  /// The device's clock moves only by what the launches take, which is given for each entry's name. The
  /// generic kernel's is "generic".
  std::map<std::string, float> milliseconds;
  float now = 0;
  std::map<CUevent, float> stamps;
  std::map<CUfunction, std::string> names;
  std::vector<std::string> launchedNames;
  size_t freeMemory = size_t{1} << 32;
  unsigned allocations = 0;
  unsigned memsets = 0;
  /// About the context, a capture, a pointer or a kernel.
  unsigned questions = 0;
};

/// The default policy, without what needs a device that runs kernels, and with no limit on trials.
inline Policy policyForFakeDriver(std::string form = "") {
  return {.rationsTrials = false, .testsItself = false, .checks = Checks::Never, .form = std::move(form)};
}

} // namespace hone::runtime
