#include "runtime/variants/compile_queue.h"

#include "cache/variant_entries.h"
#include "protocol/naming.h"
#include "support/error.h"
#include "support/files.h"
#include "support/hidden_process.h"
#include "support/log.h"
#include "support/threads.h"

#include <algorithm>
#include <sys/stat.h>
#include <unistd.h>

namespace hone::runtime {
namespace {

using SteadyClock = std::chrono::steady_clock;

/// Changes with the program's version, and costs no process to find out.
std::string fingerprint(const std::filesystem::path &program) {
  struct stat status{};
  stat(program.c_str(), &status);
  return fmt::format("{}:{}.{}", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

void markDone(CompileResult &result) {
  result.done = true;
  result.done.notify_all();
}

const char *verbFor(protocol::FormReview::Outcome outcome) {
  return outcome == protocol::FormReview::Outcome::Proposed ? "proposing"
         : outcome == protocol::FormReview::Outcome::Pruned ? "pruning"
                                                            : "no form";
}

} // namespace

CompileQueue::CompileQueue(std::filesystem::path jit, cache::Cache cache, std::chrono::milliseconds timeLimit)
    : jit_(std::move(jit)), cache_(std::move(cache)), timeLimit_(timeLimit),
      environment_(currentEnvironment()) {
  environment_.erase("LD_PRELOAD");
}

void CompileQueue::setProgram(const std::string &identity) {
  cache_.setProgram(protocol::digestOf(fmt::format("{} {} {}", HONE_VERSION, fingerprint(jit_), identity)));
}

std::string CompileQueue::kernelKey(const protocol::KernelSummary &kernel, unsigned deviceArch,
                                    std::string_view recipe) const {
  return protocol::digestOf(fmt::format("{} {} {} {} {} {} {}", HONE_VERSION, fingerprint(jit_),
                                        fingerprint(kernel.toolkitRoot + "/bin/ptxas"), deviceArch,
                                        kernel.imageDigest, kernel.name, recipe));
}

std::shared_ptr<CompileResult> CompileQueue::submit(protocol::CompileRequest request,
                                                    std::optional<std::string> cacheKey) {
  auto result = std::make_shared<CompileResult>();
  const std::lock_guard lock(mutex_);
  if (stopped_) {
    markDone(*result);
    return result;
  }
  if (!worker_.joinable())
    worker_ = startWithoutSignals([this] { work(); });
  Job job{std::move(request), std::move(cacheKey), result};
  const auto place = job.tunes() ? jobs_.end() : std::ranges::find_if(jobs_, &Job::tunes);
  jobs_.insert(place, std::move(job));
  changed_.notify_all();
  return result;
}

void CompileQueue::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
    changed_.notify_all();
  }
  if (worker_.joinable())
    worker_.join();
}

void CompileQueue::work() {
  std::unique_lock lock(mutex_);
  for (;;) {
    changed_.wait(lock, [&] { return stopped_ || !jobs_.empty(); });
    if (jobs_.empty())
      return;
    const Job job = std::move(jobs_.front());
    jobs_.pop_front();
    if (!stopped_) {
      lock.unlock();
      finish(job);
      lock.lock();
    }
    markDone(*job.result);
  }
}

void CompileQueue::finish(const Job &job) {
  const std::string name = protocol::identifyEntry(job.request.kernel.name).name;
  std::optional<protocol::Variant> &variant = job.result->variant;
  try {
    const SteadyClock::time_point start = SteadyClock::now();
    protocol::CompileAnswer answer = runJit(job.request);
    if (!answer.refusal.empty()) {
      log("{}: {}: {}", name,
          job.tunes()                          ? "not tuned"
          : job.request.assumed.tables.empty() ? "stays generic"
                                               : "not specialised to its data",
          answer.refusal);
      // Else every later run would ask again.
      if (job.tunes())
        store(job, {.assumed = job.request.assumed});
      return;
    }
    variant = std::move(answer.variant);
    log("{}: {} {} in {} ms", name, job.tunes() ? "tuned" : "compiled",
        protocol::identifyEntry(variant->label.entryName).variant,
        std::chrono::duration_cast<std::chrono::milliseconds>(SteadyClock::now() - start).count());
    for (const protocol::FormReview &review : answer.reviews)
      log("{}: {} '{}': {}", name, verbFor(review.outcome), review.recipe, review.remark.text);
    // It is not cached, so that each run gives the warning.
    if (answer.warning.empty())
      store(job, *variant);
    else if (!std::exchange(hasWarned_, true))
      printNote(fmt::format("HONE_FORM={} is taken as plain: {}", job.request.recipe, answer.warning));
  } catch (const std::exception &error) {
    log("{}: {}: {}", name,
        variant       ? "not cached"
        : job.tunes() ? "no tuned forms"
                      : "no variant",
        error.what());
  }
}

void CompileQueue::store(const Job &job, const protocol::Variant &variant) const {
  if (job.cacheKey && job.tunes())
    cache::store(cache_, *job.cacheKey, protocol::TunedForms{variant.label, variant.assumed, variant.forms});
  else if (job.cacheKey)
    cache::store(cache_, *job.cacheKey, variant);
}

protocol::CompileAnswer CompileQueue::runJit(const protocol::CompileRequest &request) {
  const MemoryFile input(protocol::encode(request));
  const MemoryFile output;
  const MemoryFile messages;
  const Command command{.arguments = {jit_},
                        .environment = environment_,
                        .descriptors = {{STDIN_FILENO, input.descriptor()},
                                        {STDOUT_FILENO, output.descriptor()},
                                        {STDERR_FILENO, messages.descriptor()}},
                        .isolated = true,
                        .inheritsEnvironment = false};
  const std::optional<int> status = runHidden(command, stopped_, SteadyClock::now() + timeLimit_);
  if (!status) {
    // One that hangs once is likely to again, and a program may be waiting for each. Tuning may just be long.
    if (request.round == protocol::Round::First)
      stopped_ = true;
    fail("hone-jit was stopped before it finished");
  }
  const std::string said = messages.read();
  if (*status != 0)
    reportFailure(request, *status, said.substr(0, said.find_last_not_of('\n') + 1));
  if (!said.empty())
    log("hone-jit: {}", said);
  return protocol::decode<protocol::CompileAnswer>(output.read());
}

/// The request may hold the program's data, and so is written only where the user has asked.
void CompileQueue::reportFailure(const protocol::CompileRequest &request, int status,
                                 const std::string &said) const {
  std::string reproducer = "HONE_DUMP_DIR would get a reproducer";
  if (const auto folder = environment_.find("HONE_DUMP_DIR");
      folder != environment_.end() && !folder->second->empty()) {
    const std::string bytes = protocol::encode(request);
    const std::string file = fmt::format("{}/{:.8}.request", *folder->second, protocol::digestOf(bytes));
    std::filesystem::create_directories(*folder->second);
    writeFileAtomically(file, bytes, S_IRUSR | S_IWUSR);
    reproducer = fmt::format("to see it again, run hone-jit < {}", file);
  }
  fail("hone-jit failed with status {}: {}; {}", status, said.empty() ? "it said nothing" : said, reproducer);
}

} // namespace hone::runtime
