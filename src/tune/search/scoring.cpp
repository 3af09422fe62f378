#include "tune/search/scoring.h"

#include "tune/run/sampling.h"
#include "tune/run/worker.h"

namespace hone::tune {
namespace {

/// In a worker.
Outcome scoreOne(const Session &session, Configuration configuration, double bar) {
  const gpu::Device &device = session.target.model;
  const KernelCode code = session.compiler.compile(configuration);
  setDeadline(session.settings.timeout, "emulating a few blocks");
  Outcome outcome = sample(session.spec, code, *session.spec.shapeOf(configuration), device);
  if (predictedTime(device, outcome) > bar)
    return outcome;
  const gpu::KernelResources resources = session.compiler.assemble(code).resources;
  outcome.profile.registers = resources.registers;
  outcome.profile.code = resources.code;
  if (outcome.profile.residentBlocksOn(device) == 0)
    throw Rejection(Validity::Unfit,
                    fmt::format("{} registers are too many for its block", resources.registers));
  return outcome;
}

} // namespace

double predictedTime(const gpu::Device &device, const Outcome &score) {
  return score.isFine() ? model::predictNanoseconds(model::demandsOf(device, score.profile)) : INFINITY;
}

void score(Session &session, std::span<const Configuration> batch, double bar, Scores &scores,
           Progress &progress) {
  std::vector<Task> tasks;
  for (const Configuration one : batch) {
    // One that comes back for ptxas needs another name in the journal, and must not count twice as progress.
    const bool wasScored = scores.erase(one) > 0;
    // Another limit gives one that has timed out another chance.
    tasks.push_back({fmt::format("{}/{}/{}", wasScored ? "assemble" : "score", one, session.settings.timeout),
                     [&session, one, bar] { return scoreOne(session, one, bar); }});
  }
  const std::vector<Outcome> outcomes =
      session.team.perform(tasks, [&](size_t done) { progress.show(scores.size() + done); });
  for (size_t i = 0; i < batch.size(); ++i)
    scores[batch[i]] = outcomes[i];
}

} // namespace hone::tune
