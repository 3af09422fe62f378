#include "runtime/compiles/compile_queue.h"

#include "cache/variant_entries.h"
#include "protocol/naming.h"
#include "support/files.h"

#include <sys/stat.h>

namespace hone::runtime {
namespace {

using SteadyClock = std::chrono::steady_clock;

bool tunes(const CompileQueue::Job &job) { return job.request.round == protocol::Round::Tuning; }

const char *verbFor(protocol::FormReview::Outcome outcome) {
  return outcome == protocol::FormReview::Outcome::Proposed ? "proposing"
         : outcome == protocol::FormReview::Outcome::Pruned ? "pruning"
                                                            : "no form";
}

} // namespace

std::string CompileQueue::programKey(const std::string &identity) const {
  return protocol::digestOf(fmt::format("{} {} {}", HONE_VERSION, fingerprint(settings_.jit), identity));
}

std::string CompileQueue::kernelKey(const protocol::KernelSummary &kernel, unsigned deviceArch,
                                    std::string_view recipe) const {
  return protocol::digestOf(fmt::format("{} {} {} {} {} {} {}", HONE_VERSION, fingerprint(settings_.jit),
                                        fingerprint(kernel.toolkitRoot + "/bin/ptxas"), deviceArch,
                                        kernel.imageDigest, kernel.name, recipe));
}

std::shared_ptr<CompileResult> CompileQueue::submit(Job job) {
  auto result = std::make_shared<CompileResult>();
  const bool isUrgent = !tunes(job);
  workers_.add(
      [this, result, job = std::move(job)] {
        result->variant = compile(job);
        result->done = true;
        result->done.notify_all();
      },
      isUrgent);
  return result;
}

std::optional<protocol::Variant> CompileQueue::compile(const Job &job) {
  if (hasHung_ || workers_.hasStopped())
    return std::nullopt;
  const std::string name = protocol::shortNameOf(job.request.kernel.name);
  const SteadyClock::time_point start = SteadyClock::now();
  protocol::CompileAnswer answer;
  try {
    answer = runJit(job.request);
  } catch (const std::exception &error) {
    log("{}: {}: {}", name, tunes(job) ? "no tuned forms" : "no variant", error.what());
    return std::nullopt;
  }
  if (!answer.refusal.empty()) {
    const char *outcome = tunes(job)                           ? "not tuned"
                          : job.request.assumed.tables.empty() ? "stays generic"
                                                               : "not specialised to its data";
    const std::string refusal = fmt::format("{}: {}", outcome, answer.refusal);
    log("{}: {}", name, refusal);
    // Else every later run would ask again.
    if (tunes(job) || job.wishedLaunches)
      storeRefusal(job, refusal);
    return std::nullopt;
  }
  log("{}: {} {} in {} ms", name, tunes(job) ? "tuned" : "compiled",
      protocol::identifyEntry(answer.variant.label.entryName).variant,
      std::chrono::duration_cast<std::chrono::milliseconds>(SteadyClock::now() - start).count());
  for (const protocol::FormReview &review : answer.reviews)
    log("{}: {} '{}': {}", name, verbFor(review.outcome), review.recipe, review.remark.text);
  answer.variant.expectedLaunches = job.wishedLaunches;
  // It is not cached, so that each run gives the warning.
  if (answer.warning.empty())
    store(job, answer.variant);
  else if (!hasWarned_.exchange(true))
    printNote(fmt::format("HONE_FORM={} is taken as plain: {}", job.request.recipe, answer.warning));
  return std::move(answer.variant);
}

void CompileQueue::store(const Job &job, protocol::Variant variant) const {
  try {
    if (job.cacheKey && tunes(job))
      cache::store(cache(), *job.cacheKey,
                   protocol::TunedForms{variant.label, variant.assumed, std::move(variant.forms)});
    else if (job.cacheKey)
      cache::store(cache(), *job.cacheKey, variant);
  } catch (const std::exception &error) {
    log("{}: not cached: {}", protocol::shortNameOf(job.request.kernel.name), error.what());
  }
}

void CompileQueue::storeRefusal(const Job &job, const std::string &reason) const {
  // A first round's tables are a whole snapshot of the program's data.
  store(job, {.assumed = tunes(job) ? job.request.assumed : protocol::Assumptions{job.request.assumed.facts},
              .refusal = reason});
}

protocol::CompileAnswer CompileQueue::runJit(const protocol::CompileRequest &request) {
  const double hostStart = hostTime_ ? hostTime_() : 0;
  const SteadyClock::time_point start = SteadyClock::now();
  std::optional<Workers::Output> output =
      workers_.run({settings_.jit}, protocol::encode(request), settings_.timeLimit);
  if (const std::chrono::duration<double, std::nano> taken = SteadyClock::now() - start;
      output && hostTime_) {
    const auto isDue = [&] { return hostTime_() >= hostStart + taken.count(); };
    while (!isDue() && !workers_.hasStopped())
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    if (!isDue())
      output.reset();
  }
  if (!output) {
    // One that hangs once is likely to again, and a program may be waiting for each. Tuning may just be long.
    if (request.round == protocol::Round::First)
      hasHung_ = true;
    fail("hone-jit was stopped before it finished");
  }
  if (output->status != 0)
    reportFailure(request, *output);
  if (!output->messages.empty())
    log("hone-jit: {}", output->messages);
  return protocol::decode<protocol::CompileAnswer>(output->text);
}

/// The request may hold the program's data, and so is written only where the user has asked.
void CompileQueue::reportFailure(const protocol::CompileRequest &request,
                                 const Workers::Output &output) const {
  std::string reproducer = "HONE_DUMP_DIR would get a reproducer";
  if (const std::optional<std::string> folder = workers_.variable("HONE_DUMP_DIR")) {
    const std::string bytes = protocol::encode(request);
    const std::string file = fmt::format("{}/{:.8}.request", *folder, protocol::digestOf(bytes));
    std::filesystem::create_directories(*folder);
    writeFileAtomically(file, bytes, S_IRUSR | S_IWUSR);
    reproducer = fmt::format("to see it again, run hone-jit < {}", file);
  }
  fail("hone-jit failed with status {}: {}; {}", output.status,
       output.messages.empty() ? "it said nothing" : output.messages, reproducer);
}

} // namespace hone::runtime
