#include "runtime/variants/compile_queue.h"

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

using Clock = std::chrono::steady_clock;

/// Changes with the program's version, and costs no process to find out.
std::string fingerprint(const std::filesystem::path &program) {
  struct stat status{};
  stat(program.c_str(), &status);
  return fmt::format("{}:{}.{}", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

void markDone(CompileJob &job) {
  job.request = {};
  job.done = true;
  job.done.notify_all();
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

std::string CompileQueue::kernelKey(const protocol::KernelSummary &kernel, unsigned deviceArch) const {
  return protocol::digestOf(fmt::format("{} {} {} {} {} {}", HONE_VERSION, fingerprint(jit_),
                                        fingerprint(kernel.toolkitRoot + "/bin/ptxas"), deviceArch,
                                        kernel.imageDigest, kernel.name));
}

void CompileQueue::submit(const std::shared_ptr<CompileJob> &job) {
  const std::lock_guard lock(mutex_);
  if (stopped_)
    return markDone(*job);
  if (!worker_.joinable())
    worker_ = startWithoutSignals([this] { work(); });
  const auto tunes = [](const auto &queued) { return queued->request.tunes; };
  jobs_.insert(tunes(job) ? jobs_.end() : std::ranges::find_if(jobs_, tunes), job);
  changed_.notify_all();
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
    const std::shared_ptr<CompileJob> job = std::move(jobs_.front());
    jobs_.pop_front();
    if (!stopped_) {
      lock.unlock();
      finish(*job);
      lock.lock();
    }
    markDone(*job);
  }
}

void CompileQueue::finish(CompileJob &job) {
  const std::string name = protocol::identifyEntry(job.request.kernel.name).name;
  try {
    const Clock::time_point start = Clock::now();
    protocol::Variant variant = runJit(job.request);
    if (!variant.refusal.empty())
      return log("{}: not specialised to its data: {}", name, variant.refusal);
    job.result = std::move(variant);
    log("{}: {} {} in {} ms", name, job.request.tunes ? "tuned" : "compiled",
        protocol::identifyEntry(job.result->entryName).variant,
        std::chrono::duration_cast<std::chrono::milliseconds>(Clock::now() - start).count());
    for (const std::string &note : job.result->notes)
      log("{}: {}", name, note);
    // Pointers in tables will not be the same in another run.
    if (!job.kernelKey.empty() && !protocol::hasAddresses(job.result->tables))
      cache_.store(job.kernelKey, *job.result);
  } catch (const std::exception &error) {
    log("{}: {}: {}", name,
        job.result          ? "not cached"
        : job.request.tunes ? "no tuned forms"
                            : "no variant",
        error.what());
  }
}

protocol::Variant CompileQueue::runJit(const protocol::VariantRequest &request) {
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
  const std::optional<int> status = runHidden(command, stopped_, Clock::now() + timeLimit_);
  if (!status) {
    // One that hangs once is likely to again, and a program may be waiting for each. Tuning may just be long.
    if (!request.tunes)
      stopped_ = true;
    fail("hone-jit was stopped before it finished");
  }
  const std::string said = messages.read();
  if (*status != 0)
    reportFailure(request, *status, said.substr(0, said.find_last_not_of('\n') + 1));
  if (!said.empty())
    log("hone-jit: {}", said);
  return protocol::decode<protocol::Variant>(output.read());
}

/// The request may hold the program's data, and so is written only where the user has asked.
void CompileQueue::reportFailure(const protocol::VariantRequest &request, int status,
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
