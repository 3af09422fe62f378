#include "tune/tuner.h"

#include "tune/output/picture.h"

#include <csignal>

namespace hone::tune {
namespace {

std::string summaryOf(const Session &session, const Pruned &pruned) {
  size_t assembled = 0, unfit = 0, failed = 0;
  for (const auto &[configuration, score] : pruned.scores) {
    assembled += score.profile.registers != 0;
    unfit += score.validity == Validity::Unfit;
    failed += !score.isFine();
  }
  return fmt::format(
      "kept {} of {} configurations; {} were scored, {} of them with ptxas; {} do not fit and {} failed",
      pruned.keep, session.spec.space.configurations().size(), pruned.scores.size(), assembled, unfit,
      failed - unfit);
}

} // namespace

void tune(const Settings &settings) {
  // If it was ignored, workers would leave no status.
  std::signal(SIGCHLD, SIG_DFL);
  Session session(settings);
  const auto &arguments = session.spec.arguments.list;
  if (settings.runs && std::ranges::none_of(arguments, &Argument::isOutput))
    session.say("no argument is an output, so nothing can be checked");
  if (const Space &space = session.spec.space; space.isSample())
    session.say(
        fmt::format("the space is too large to list, so {} of its configurations were drawn at random",
                    space.configurations().size()));

  const Pruned pruned = prune(session);
  session.say(summaryOf(session, pruned));
  const auto save = [&](const Runs &runs) {
    if (session.leads())
      writeFileAtomically(session.output, formatT4(session, collectResults(session, pruned, runs)));
  };
  const Runs runs = settings.runs ? runSurvivors(session, pruned, save) : Runs();
  if (!session.leads())
    return;
  save(runs);

  const std::vector<Result> results = collectResults(session, pruned, runs);
  if (results.empty() || !results.front().outcome->isFine()) {
    const auto &[example, outcome] = runs.empty() ? Runs::value_type(*pruned.scores.begin()) : runs.front();
    fail("no configuration that was tried works; with {}: {}", session.spec.space.flagsOf(example),
         outcome.message);
  }
  writeFileAtomically(session.picture, drawSpace(session, pruned, results));
  session.say(fmt::format("wrote {} and {}", session.output.string(), session.picture.string()));
  fmt::print("{}", formatTable(session, results));
}

} // namespace hone::tune
