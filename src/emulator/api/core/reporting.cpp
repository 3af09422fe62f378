#include "emulator/api/core/reporting.h"

#include "emulator/api/core/call.h"
#include "model/time_model.h"
#include "support/environment.h"
#include "support/files.h"
#include "support/log.h"

#include <atomic>
#include <charconv>
#include <unistd.h>

namespace hone::emulator {
namespace {

std::optional<Sampling> samplingInEnvironment() {
  constexpr double counted = 4e6, million = 1e6;
  const std::optional<std::string> setting = environmentValue("HONE_EMULATOR_SAMPLE");
  if (!setting)
    return std::nullopt;
  unsigned millions = 0;
  const char *last = setting->data() + setting->size();
  if (const auto [end, error] = std::from_chars(setting->data(), last, millions);
      error != std::errc() || end != last)
    giveUp(fmt::format("HONE_EMULATOR_SAMPLE={} is no whole number of millions of instructions", *setting));
  return Sampling{counted, millions * million};
}

/// A function with machine code of its own saves the registers that it needs, in each call.
double wordsSaved(const Function &function, const Measurements &measurements) {
  double words = 0;
  for (const auto &[address, routine] : function.kernel->routines)
    if (const auto code = function.module.resources.find(routine->name);
        !routine->isKernel && code != function.module.resources.end())
      words += measurements.runs[routine->blocks.front().number] * code->second.spillBytes / sizeof(uint32_t);
  return words;
}

struct PendingReport {
  /// Absolute, as the program may change its folder.
  std::filesystem::path path;
  pid_t owner = getpid();
  report::ReportBuilder report{report::emulatorDevice};
  std::atomic<double> modelledTime = 0;
  std::optional<Sampling> sampling = samplingInEnvironment();
  bool isAsProfiled = environmentValue("HONE_EMULATOR_AS_PROFILED").value_or("0") != "0";
  /// By entry: the time of the launches that each limiter has decided.
  std::map<std::string, model::Demands, std::less<>> limiters;
  bool hasWarned = false;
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
    keepsTimeline = environmentValue("HONE_EMULATOR_BUSY").value_or("0") != "0";
  }
  if (!pending)
    forgoCounts();
}

double modelledTimeSoFar() { return pending ? pending->modelledTime.load() : -1; }

void prepareForReport(Launch &launch, Context &context) {
  if (!pending)
    return;
  launch.measured = true;
  launch.sampling = pending->sampling;
  launch.l2 = pending->isAsProfiled ? nullptr : &context.l2;
}

void reportLaunch(const Function &function, const Launch &launch, const LaunchOutput &output,
                  bool isInGraph) {
  if (!pending)
    return;
  const Measurements &measurements = output.measurements;
  const std::string_view name = function.declaration().name;
  report::KernelReport &kernel = pending->report.noteLaunch(name);
  kernel.registers = function.attributes.numRegs;
  model::Profile profile{.work = measurements.work,
                         .blocks = volumeOf(launch.grid),
                         .threads = static_cast<unsigned>(volumeOf(launch.block)),
                         .sharedBytes = function.attributes.sharedSizeBytes + launch.dynamicSharedBytes,
                         .registers = kernel.registers,
                         .start = pending->isAsProfiled ? model::Start::InProfiler
                                  : isInGraph           ? model::Start::InGraph
                                                        : model::Start::InStream};
  profile.work.events[model::Event::SavedWords] = wordsSaved(function, measurements);
  if (const auto code = function.module.resources.find(name); code != function.module.resources.end()) {
    kernel.machineInstructions = code->second.instructions;
    profile.code = code->second.code;
  }

  kernel.counters += measurements.counters;
  kernel.issueCost += profile.work.allBlocks.load[model::Pipe::Issue];
  const model::Demands demands = model::demandsOf(launch.device, profile);
  const double time = model::predictNanoseconds(demands);
  kernel.modelledNanoseconds += time;
  if (kernel.launches == 1)
    kernel.firstModelledNanoseconds = time;
  model::Demands &limiters = pending->limiters[std::string(name)];
  limiters[model::limiterOf(demands)] += time;
  kernel.limiter = nameOf(model::limiterOf(limiters));
  pending->modelledTime += time;

  kernel.partialLaunches += output.partRun < 1;
  if (output.partRun < 1 && !std::exchange(pending->hasWarned, true))
    printNote(fmt::format(
        "only a sample of the blocks of {} has run, so the program's results are wrong from here on",
        kernel.identity.name));
}

} // namespace hone::emulator
