#include "cache/self_test_record.h"
#include "cli/commands.h"
#include "gpu/installed_devices.h"
#include "gpu/toolkit.h"
#include "measure/trial.h"
#include "protocol/messages.h"
#include "support/environment.h"
#include "support/error.h"
#include "support/files.h"

#include <unistd.h>

namespace hone::cli {
namespace fs = std::filesystem;
namespace {

class Examination {
public:
  /// `examine` gives what it has found, or throws an Error.
  void check(std::string_view subject, const std::function<std::string()> &examine) {
    try {
      fmt::print("ok      {}: {}\n", subject, examine());
    } catch (const Error &error) {
      reportFailure(fmt::format("{}: {}", subject, error.what()));
    }
  }
  void reportFailure(std::string_view text) {
    fmt::print("FAILED  {}\n", text);
    hasFailed = true;
  }

  bool hasFailed = false;
};

std::string existing(const fs::path &file, int mode, const char *otherwise) {
  if (access(file.c_str(), mode) != 0)
    fail("{} is missing, so {}", file.string(), otherwise);
  return file;
}

void examineDevice(Examination &examination, const cache::Cache &cache, const char *kind, size_t ordinal) {
  protocol::SelfTest test;
  examination.check(fmt::format("device {}", ordinal), [&] {
    const measure::Outcome outcome = measure::runTrial(
        {.arguments = {cache::selfTestProgram(), kind, std::to_string(ordinal)}}, std::chrono::seconds(60));
    if (outcome.status != 0)
      fail("the self-test cannot be run: {}", outcome.failure());
    test = protocol::decode<protocol::SelfTest>(outcome.output);
    return test.device;
  });
  for (const auto &[assumption, feature, failure] : test.findings)
    if (failure.empty())
      fmt::print("ok        {}\n", assumption);
    else
      examination.reportFailure(
          fmt::format("  {}: {}. Switched off: {}", assumption, failure, nameOf(feature)));
  if (!test.findings.empty() && cache.isWritable())
    cache::storeSelfTest(cache, test);
}

} // namespace

int doctorCommand(const std::string &device) {
  const bool hasGpu = measure::chooseDevice(device) == measure::Device::Gpu;
  const cache::Cache cache = cache::Cache::open();
  Examination examination;
  examination.check("runtime", [] {
    return existing(installPrefix() / "lib/hone/libhone_runtime.so.1", R_OK, "only generic kernels run");
  });
  constexpr const char *noCompiles = "only cached and shipped variants run";
  examination.check("compiler", [] { return existing(installPrefix() / "bin/hone-jit", X_OK, noCompiles); });
  examination.check("toolkit", [] { return existing(gpu::Toolkit::find().tool("ptxas"), X_OK, noCompiles); });
  examination.check("cache", [&] {
    if (!cache.isWritable())
      fail("{} is not a folder that only you can write to, so nothing is kept for the next run; set "
           "HONE_CACHE_DIR",
           cache.folder().string());
    return cache.folder().string();
  });
  if (const std::optional<std::string> file = environmentValue("HONE_VARIANTS"))
    examination.check("HONE_VARIANTS", [&] {
      return fmt::format("variants in {}: {}", *file,
                         protocol::decodeShipment(readFile(*file)).variants.size());
    });
  for (size_t ordinal = 0; ordinal < (hasGpu ? gpu::installedComputeCapabilities().size() : 1); ++ordinal)
    examineDevice(examination, cache, hasGpu ? "gpu" : "emulator", ordinal);
  return examination.hasFailed;
}

} // namespace hone::cli
