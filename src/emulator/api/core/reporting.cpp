#include "emulator/api/core/reporting.h"

#include "emulator/api/core/call.h"
#include "model/time_model.h"
#include "support/environment.h"
#include "support/files.h"
#include "support/log.h"

#include <atomic>
#include <unistd.h>

namespace hone::emulator {
namespace {

struct PendingReport {
  /// Absolute, as the program may change its folder.
  std::filesystem::path path;
  pid_t owner = getpid();
  report::ReportBuilder report{report::emulatorDevice};
  std::atomic<double> modelledTime = 0;
};

PendingReport *pending = nullptr;

// A library's destructor runs after the program's exit handlers, which may launch kernels.
[[gnu::destructor]] void finishAtExit() {
  const std::lock_guard lock(apiMutex());
  try {
    if (pending && pending->owner == getpid())
      writeFileAtomically(pending->path, report::formatReport(pending->report.report()));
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
  if (!pending)
    forgoCounts();
}

bool reportIsWanted() { return pending != nullptr; }

double modelledTimeSoFar() { return pending ? pending->modelledTime.load() : -1; }

void reportLaunch(const Function &function, const Launch &launch, const Measurements &measurements) {
  if (!pending)
    return;
  const std::string_view name = function.declaration().name;
  report::KernelReport &kernel = pending->report.noteLaunch(name);
  kernel.registers = function.attributes.numRegs;
  model::Profile profile{.work = measurements.totalWork(),
                         .blocks = volumeOf(launch.grid),
                         .threads = static_cast<unsigned>(volumeOf(launch.block)),
                         .sharedBytes = function.attributes.sharedSizeBytes + launch.dynamicSharedBytes,
                         .registers = kernel.registers};
  if (const auto code = function.module.resources.find(name); code != function.module.resources.end()) {
    kernel.machineInstructions = code->second.instructions;
    profile.spillBytes = code->second.spillBytes;
  }

  kernel.counters += measurements.totalCounters();
  kernel.issueCost += profile.work.units.issued;
  const double time = model::predictNanoseconds(model::demandsOf(launch.device, profile));
  kernel.modelledNanoseconds += time;
  pending->modelledTime += time;
}

} // namespace hone::emulator
