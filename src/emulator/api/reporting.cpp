#include "emulator/api/reporting.h"

#include "emulator/api/call.h"
#include "support/environment.h"
#include "support/files.h"
#include "support/log.h"

#include <unistd.h>

namespace hone::emulator {
namespace {

struct PendingReport {
  /// Absolute, as the program may change its folder.
  std::filesystem::path path;
  pid_t owner = getpid();
  Report report{.device = "emulator"};
  std::map<std::string, size_t, std::less<>> positions;
};

PendingReport *pending = nullptr;

// A library's destructor runs after the program's exit handlers, which may launch kernels.
[[gnu::destructor]] void finishAtExit() {
  if (!pending && !Context::existing())
    return;
  const std::lock_guard lock(apiMutex());
  if (Context *context = Context::existing())
    context->flushPrinted();
  try {
    if (pending && pending->owner == getpid())
      writeFileAtomically(pending->path, formatReport(pending->report));
  } catch (const std::exception &error) {
    printNote(error.what());
  }
}

} // namespace

void claimReport() {
  if (const auto path = environmentValue("HONE_REPORT"); path && !pending) {
    std::error_code ignored;
    pending = new PendingReport{.path = std::filesystem::absolute(*path, ignored)};
  }
}

bool reportIsWanted() { return pending != nullptr; }

void reportLaunch(std::string_view entryName, unsigned registers, const Counters &counters) {
  if (!pending)
    return;
  std::vector<KernelReport> &kernels = pending->report.kernels;
  const auto [entry, isNew] = pending->positions.emplace(entryName, kernels.size());
  if (isNew)
    kernels.push_back({.identity = identifyEntry(entryName), .registers = registers});
  ++kernels[entry->second].launches;
  kernels[entry->second].counters += counters;
}

} // namespace hone::emulator
