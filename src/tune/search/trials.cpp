#include "tune/search/trials.h"

#include "support/environment.h"
#include "tune/run/comparison.h"
#include "tune/run/launcher.h"
#include "tune/run/progress.h"
#include "tune/run/worker.h"

#include <cstring>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

namespace hone::tune {
namespace {

constexpr size_t timedLaunches = 7, batchSize = 64;
/// Of launching before the clock counts: an idle GPU is slow to reach its speed.
constexpr std::chrono::milliseconds warmUp{100};
/// For each survivor, so many may be tried in place of those that fail.
constexpr size_t triesForEach = 8;

class Trials {
public:
  Trials(Session &session, const Pruned &pruned) : session_(session), spec_(session.spec), pruned_(pruned) {
    for (const Argument &argument : spec_.arguments.list)
      if (argument.isOutput && needsBaseline_)
        baselineOutputs_.try_emplace(&argument, argument.data.size());
  }

  Runs run(const std::function<void(const Runs &)> &save) {
    Progress progress("ran", pruned_.keep, session_.leads());
    Runs runs;
    std::span waiting =
        std::span(pruned_.order).first(std::min(pruned_.order.size(), triesForEach * pruned_.keep));
    for (size_t fine = 0; fine < pruned_.keep && !waiting.empty() && (fine == 0 || !session_.hasSpent(1));) {
      const bool seeksBaseline = needsBaseline_ && !baseline_;
      // Small batches keep to a budget of time.
      const size_t most = seeksBaseline                         ? 1
                          : std::isfinite(spec_.budget.seconds) ? session_.rank.count
                                                                : batchSize;
      const std::span batch = waiting.first(std::min({most, pruned_.keep - fine, waiting.size()}));
      waiting = waiting.subspan(batch.size());
      std::vector<Task> tasks;
      for (const Configuration one : batch)
        tasks.push_back({keyOf(one), [=, this] { return attempt(one, seeksBaseline); }});
      const std::vector<Outcome> outcomes = session_.team.perform(
          tasks, [&](size_t done) { progress.show(runs.size() + done); }, [&] { provideBaseline(); });
      for (size_t i = 0; i < batch.size(); ++i) {
        runs.emplace_back(batch[i], outcomes[i]);
        fine += outcomes[i].isFine();
      }
      if (seeksBaseline && fine > 0)
        baseline_ = batch[0];
      save(runs);
    }
    if (baseline_ && baseline_ != spec_.space.preferred())
      session_.say(fmt::format("the default configuration does not run, so outputs were checked against {}",
                               spec_.space.flagsOf(*baseline_)));
    return runs;
  }

private:
  bool isOnGpu() const { return session_.target.device == measure::Device::Gpu; }

  std::string keyOf(Configuration configuration) const {
    return fmt::format("{}/{}/{}/{}/{}", isOnGpu() ? "gpu" : "emulator", configuration,
                       session_.settings.timeout, baseline_ ? std::to_string(*baseline_) : "",
                       session_.settings.tolerance.value_or(-1));
  }

  /// Whose outputs this rank holds. It may be one that failed after it gave them.
  std::optional<Configuration> storedBaseline() const {
    Configuration stamp = 0;
    std::memcpy(&stamp, baselineStamp_.original().bytes.data(), sizeof stamp);
    return stamp ? std::optional(stamp - 1) : std::nullopt;
  }

  void stampBaseline(Configuration configuration) const {
    const Configuration stamp = configuration + 1;
    std::memcpy(baselineStamp_.original().bytes.data(), &stamp, sizeof stamp);
  }

  /// Another rank or an earlier run may have been the one to run it.
  void provideBaseline() const {
    if (baseline_ && storedBaseline() != baseline_)
      Worker([&] { return encode(attempt(*baseline_, true)); }).answer();
  }

  /// Until the worker ends. Others compile meanwhile, but none of any rank disturbs the clock.
  void awaitDevice() const {
    std::array<char, 256> host{};
    gethostname(host.data(), host.size() - 1);
    const auto lock = session_.journalFolder /
                      fmt::format("{}.{}{}.lock", host.data(), session_.target.index,
                                  environmentValue("CUDA_VISIBLE_DEVICES").value_or("").substr(0, 12));
    flock(open(lock.c_str(), O_RDWR | O_CREAT, 0666), LOCK_EX);
  }

  void check(const Launcher &launcher, bool isBaseline) const {
    for (const Argument &argument : spec_.arguments.list) {
      if (needsBaseline_ ? !argument.isOutput : !argument.expectation)
        continue;
      const auto output = launcher.read(argument);
      if (!output)
        continue;
      if (isBaseline)
        std::ranges::copy(*output, baselineOutputs_.at(&argument).original().bytes.begin());
      else if (const auto difference =
                   needsBaseline_ ? differenceFromBaseline(argument, *output,
                                                           baselineOutputs_.at(&argument).copy().bytes,
                                                           session_.settings.tolerance)
                                  : missedExpectation(argument, *output))
        throw Rejection(Validity::WrongResult, *difference);
    }
  }

  /// In a worker.
  Outcome attempt(Configuration configuration, bool isBaseline) const {
    const Compiler &compiler = session_.compiler;
    const KernelCode code = compiler.compile(configuration);
    const std::string fatbin = compiler.pack(code, compiler.assemble(code));
    double limit = session_.settings.timeout;
    if (!isOnGpu()) {
      constexpr double slack = 3;
      limit += slack * pruned_.scores.at(configuration).emulationSeconds;
      setenv("HONE_EMULATOR_ARCH", fmt::format("sm_{}", session_.target.model.capability()).c_str(), 1);
    }
    awaitDevice();
    Launcher launcher(session_.target, spec_, code, fatbin, *spec_.shapeOf(configuration));
    const auto launch = [&] {
      setDeadline(limit, "a launch");
      const double milliseconds = launcher.launch();
      setDeadline(0);
      return milliseconds;
    };
    launch();
    check(launcher, isBaseline);
    if (isBaseline)
      stampBaseline(configuration);

    Outcome outcome{.compileSeconds = code.compileSeconds};
    for (const auto warm = std::chrono::steady_clock::now() + warmUp;
         isOnGpu() && outcome.milliseconds.size() < timedLaunches;) {
      const bool isWarm = std::chrono::steady_clock::now() > warm;
      if (const double milliseconds = launch(); isWarm)
        outcome.milliseconds.push_back(milliseconds);
    }
    return outcome;
  }

  Session &session_;
  const Spec &spec_;
  const Pruned &pruned_;
  const bool needsBaseline_ = !spec_.arguments.haveExpectations();
  /// The first configuration that runs.
  std::optional<Configuration> baseline_;
  /// Workers write these.
  std::map<const Argument *, Buffer> baselineOutputs_;
  const Buffer baselineStamp_{sizeof(Configuration)};
};

} // namespace

Runs runSurvivors(Session &session, const Pruned &pruned, const std::function<void(const Runs &)> &save) {
  return Trials(session, pruned).run(save);
}

} // namespace hone::tune
