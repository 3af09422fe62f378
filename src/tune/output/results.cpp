#include "tune/output/results.h"

#include "measure/statistics.h"
#include "support/text_table.h"

namespace hone::tune {
namespace {

using Json = nlohmann::ordered_json;

bool isTimed(const Session &session) {
  return session.target.device == measure::Device::Gpu && session.settings.runs;
}

double modelledMilliseconds(const Session &session, const model::Profile &profile) {
  return model::predictNanoseconds(model::demandsOf(session.target.model, profile)) / 1e6;
}

const char *invalidityOf(Validity validity) {
  switch (validity) {
  case Validity::Fine:
    return "correct";
  case Validity::Unfit:
    return "constraints";
  case Validity::CompileError:
    return "compile";
  case Validity::Timeout:
    return "timeout";
  case Validity::WrongResult:
    return "correctness";
  default:
    return "runtime";
  }
}

std::string timeCellOf(const Session &session, const Result &result) {
  if (!result.outcome->isFine())
    return invalidityOf(result.outcome->validity);
  return isTimed(session) || result.profile ? fmt::format("{:#.4g}", result.milliseconds) : "unknown";
}

Json measurementsOf(const Session &session, const Result &result) {
  Json all = Json::array();
  const auto add = [&](const char *name, const Json &value, const char *unit = "") {
    all.push_back({{"name", name}, {"value", value}, {"unit", unit}});
  };
  if (!result.outcome->isFine()) {
    add("error", result.outcome->message);
    return all;
  }
  if (isTimed(session))
    add("time", result.milliseconds, "ms");
  if (const model::Profile *profile = result.profile) {
    const model::PaperMetrics metrics = model::paperMetrics(session.target.model, *profile);
    add("modelled_time", modelledMilliseconds(session, *profile), "ms");
    add("efficiency", metrics.efficiency);
    add("utilization", metrics.utilization);
    add("shared_memory", profile->sharedBytes, "bytes");
    if (profile->registers)
      add("registers", profile->registers);
  }
  return all;
}

} // namespace

std::vector<Result> collectResults(const Session &session, const Pruned &pruned, const Runs &runs) {
  std::map<Configuration, const Outcome *> outcomes;
  for (const auto &[configuration, score] : pruned.scores)
    if (!score.isFine() && score.validity != Validity::Unfit)
      outcomes[configuration] = &score;
  for (const Configuration kept : std::span(pruned.order).first(session.settings.runs ? 0 : pruned.keep))
    if (pruned.scores.contains(kept))
      outcomes[kept] = &pruned.scores.at(kept);
  for (const auto &[configuration, outcome] : runs)
    outcomes[configuration] = &outcome;

  std::vector<Result> results;
  for (const auto &[configuration, outcome] : outcomes) {
    Result &result = results.emplace_back(configuration, outcome);
    if (const auto score = pruned.scores.find(configuration);
        score != pruned.scores.end() && score->second.isFine())
      result.profile = &score->second.profile;
    if (outcome->isFine())
      result.milliseconds = isTimed(session) ? measure::median(outcome->milliseconds)
                            : result.profile ? modelledMilliseconds(session, *result.profile)
                                             : std::numeric_limits<double>::max();
  }
  std::ranges::stable_sort(results, {}, &Result::milliseconds);
  return results;
}

std::string formatT4(const Session &session, std::span<const Result> results) {
  const Space &space = session.spec.space;
  Json list = Json::array();
  for (const Result &result : results) {
    const Outcome &outcome = *result.outcome;
    Json configuration = Json::object();
    for (auto name = space.names().begin(); const Value &value : space.valuesOf(result.configuration))
      configuration[*name++] = value;
    list.push_back(
        {{"timestamp", outcome.timestamp},
         {"configuration", configuration},
         {"objectives", {isTimed(session) ? "time" : "modelled_time"}},
         {"times", {{"compilation_time", outcome.compileSeconds * 1e3}, {"runtimes", outcome.milliseconds}}},
         {"invalidity", invalidityOf(outcome.validity)},
         {"correctness", outcome.isFine() && session.settings.runs ? 1 : 0},
         {"measurements", measurementsOf(session, result)}});
  }
  const char *device = !session.settings.runs ? "none" : isTimed(session) ? "gpu" : "emulator";
  const Json document = {{"schema_version", "1.0.0"},
                         {"metadata",
                          {{"tuner", "Hone " HONE_VERSION},
                           {"timeunit", "milliseconds"},
                           {"kernel", session.spec.kernelName},
                           {"device", device},
                           {"gpu", session.target.name},
                           {"space_size", space.configurations().size()}}},
                         {"results", list}};
  return document.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string formatTable(const Session &session, std::span<const Result> results) {
  constexpr size_t mostShown = 10;
  const Space &space = session.spec.space;
  const Configuration preferred = space.preferred();
  TextTable rows({{.title = isTimed(session) ? "GPU time, ms" : "modelled time, ms", .width = 18},
                  {"registers"},
                  {"configuration", TextTable::Align::Left}});
  size_t fine = 0, failed = 0;
  for (const Result &result : results) {
    const Outcome &outcome = *result.outcome;
    if (++(outcome.isFine() ? fine : failed) > mostShown && result.configuration != preferred)
      continue;
    rows.addRow({timeCellOf(session, result),
                 result.profile && result.profile->registers ? std::to_string(result.profile->registers) : "",
                 space.flagsOf(result.configuration) +
                     (result.configuration == preferred ? " (default)" : "") +
                     (outcome.isFine() ? "" : ": " + outcome.message)});
  }
  if (fine > mostShown || failed > mostShown)
    rows.addRow({"...", "", fmt::format("({} in all, and {} that failed)", fine, failed)});
  std::string table = rows.plain();
  if (isTimed(session))
    table += fmt::format("\nFastest on the {}:\n", session.target.name);
  else
    table += fmt::format("\nNothing was timed{}. Best by the time model for the {}:\n",
                         session.settings.runs ? ": the emulator checked the outputs" : " or checked",
                         session.target.name);
  return table + space.flagsOf(results.front().configuration) + "\n";
}

} // namespace hone::tune
