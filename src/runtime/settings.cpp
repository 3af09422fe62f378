#include "runtime/settings.h"

#include "support/environment.h"
#include "support/error.h"
#include "support/files.h"
#include "support/log.h"

#include <fstream>

namespace hone::runtime {
namespace {

bool isUnderSanitizer() { return environmentValue("NV_SANITIZER_INJECTION_PORT_BASE").has_value(); }

bool isUnderDebugger() {
  std::ifstream status("/proc/self/status");
  pid_t tracer = 0;
  for (std::string word; status >> word && word != "TracerPid:";) {
  }
  return status >> tracer && tracer != 0;
}

bool isUnderTool() {
  return isUnderSanitizer() || environmentValue("NV_COMPUTE_PROFILER_PERFWORKS_DIR") ||
         environmentValue("NSYS_PROFILING_SESSION_ID") || isUnderDebugger();
}

} // namespace

std::optional<Policy> policyInEnvironment(bool complains) {
  // compute-sanitizer would blame the program for Hone's copies of its memory, and for Hone's pinned memory.
  const std::string mode = environmentValue("HONE_SPECIALIZE").value_or(isUnderSanitizer() ? "off" : "auto");
  const std::map<std::string, Policy> modes = {{"auto", Policy()},
                                               {"eager", Policy::eager()},
                                               {"verify", Policy::verify()},
                                               {"tune", Policy::tune()},
                                               {"cached", Policy::cached()}};
  if (!modes.contains(mode)) {
    if (mode != "off" && complains)
      printNote(fmt::format(
          "HONE_SPECIALIZE={} is not auto, eager, tune, verify, cached or off; specialisation is off", mode));
    return std::nullopt;
  }
  Policy policy = modes.at(mode);
  if (isUnderTool()) {
    if (!policy.waitsForCompiler) {
      policy = Policy::cached();
      policy.isWatched = true;
    }
    policy.times = false;
  }
  // Each launch would wait for the device between the events.
  policy.times &= environmentValue("CUDA_LAUNCH_BLOCKING").value_or("0") == "0";

  const std::string data = environmentValue("HONE_SPECIALIZE_DATA").value_or("on");
  if (data != "on" && data != "memory" && data != "off" && complains)
    printNote(fmt::format("HONE_SPECIALIZE_DATA={} is not on, memory or off; it is taken as off", data));
  policy.data = data == "on" ? DataPolicy::Cached : data == "memory" ? DataPolicy::InMemory : DataPolicy::Off;
  policy.form = environmentValue("HONE_FORM").value_or("");
  return policy;
}

CompilerSettings compilerInEnvironment() { return {installPrefix() / "bin/hone-jit", cache::Cache::open()}; }

protocol::Shipment shipmentInEnvironment() {
  const std::optional<std::string> file = environmentValue("HONE_VARIANTS");
  try {
    return file ? protocol::decodeShipment(readFile(*file)) : protocol::Shipment();
  } catch (const Error &error) {
    printNote(fmt::format("HONE_VARIANTS={} is ignored: {}", *file, error.what()));
    return {};
  }
}

} // namespace hone::runtime
