#include "emulator/api/core/just_in_time.h"

#include "cache/cache.h"
#include "emulator/api/core/device.h"
#include "gpu/assembler.h"
#include "protocol/messages.h"
#include "support/error.h"
#include "support/hidden_process.h"
#include "support/log.h"
#include "support/text.h"
#include "support/threads.h"

#include <future>
#include <unistd.h>

namespace hone::emulator {
namespace {

/// The program must not see a child that a driver would not have started.
int runUnseen(Command command) {
  // An isolated command inherits only the standard streams, so it opens its files in memory through us.
  constexpr std::string_view self = "/proc/self/";
  for (std::string &argument : command.arguments)
    if (argument.starts_with(self))
      argument.replace(0, self.size(), fmt::format("/proc/{}/", getpid()));
  std::erase_if(command.descriptors, [](const auto &descriptor) { return descriptor.first > STDERR_FILENO; });
  command.isolated = true;
  command.environment["LD_PRELOAD"] = std::nullopt;
  std::packaged_task run([&] {
    return runHidden(command, false, std::chrono::steady_clock::now() + std::chrono::minutes(10))
        .value_or(-1);
  });
  std::future<int> status = run.get_future();
  startWithoutSignals(std::move(run)).join();
  return status.get();
}

} // namespace

std::optional<gpu::ResourcesByFunction> resourcesAfterAssembly(std::string_view ptx, std::string_view options,
                                                               bool archSpecific) {
  std::optional<gpu::ResourcesByFunction> resources;
  try {
    const gpu::Toolkit toolkit = gpu::Toolkit::find();
    const std::string arch = fmt::format("sm_{}{}", emulatedDevice().capability(), archSpecific ? "a" : "");
    const std::string key =
        protocol::digestOf(fmt::format("{} {} {} {}", toolkit.root.string(), arch, options, ptx));
    const cache::Cache cache = cache::Cache::openEmulators();
    if (const std::optional<std::string> cached = cache.find(key, "cubin"))
      return gpu::readCubinResources(*cached);
    std::vector<std::string> words = split(std::string(options), ' ');
    std::erase(words, "");
    const std::string cubin = gpu::assembleWith(runUnseen, toolkit, ptx, arch, words).cubin;
    resources = gpu::readCubinResources(cubin);
    cache.store(key, "cubin", cubin);
  } catch (const Error &error) {
    log("the emulator, assembling PTX: {}", error.what());
  }
  return resources;
}

} // namespace hone::emulator
