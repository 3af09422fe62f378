#include "summary.h"

#include "measure/statistics.h"
#include "ratios.h"
#include "support/text_table.h"

#include <fmt/ranges.h>
#include <functional>

namespace hone::bench {
namespace {

using Json = nlohmann::json;

struct Column {
  std::string title;
  std::map<std::string, std::string> cells;
  std::string mean;
};

Column ratioColumn(const std::string &title, const Ratios &ratios) {
  Column column{.title = title};
  for (const auto &[name, ratio] : ratios)
    column.cells[name] = fmt::format("{:.2f}", ratio);
  if (!ratios.empty())
    column.mean = fmt::format("**{:.2f}**", geometricMeanOf(ratios));
  return column;
}

/// `cell` is given what a program has under `key`, if it has that.
Column columnOf(const std::string &title, const Json &programs, const char *key,
                const std::function<std::string(const Json &)> &cell) {
  Column column{.title = title};
  for (const auto &[name, program] : programs.items())
    if (program.contains(key))
      column.cells[name] = cell(program.at(key));
  return column;
}

Column variantsColumn(const Json &programs) {
  return columnOf("variants", programs, "variants", [](const Json &count) { return count.dump(); });
}

Column compileTimeColumn(const Json &programs) {
  return columnOf("compiling them, ms", programs, "compile_ms", [](const Json &kernels) {
    long sum = 0;
    for (const Json &milliseconds : kernels)
      sum += milliseconds.get<long>();
    return std::to_string(sum);
  });
}

std::string table(const Json &programs, const std::vector<Column> &columns) {
  std::vector<TextTable::Column> titles = {{"program", TextTable::Align::Left}};
  for (const Column &column : columns)
    titles.push_back({column.title});
  TextTable text(titles);
  const auto addRow = [&](const std::string &first, const auto &cell) {
    std::vector<std::string> cells = {first};
    std::ranges::transform(columns, std::back_inserter(cells), cell);
    text.addRow(cells);
  };
  for (const auto &program : programs.items())
    addRow(program.key(), [&](const Column &column) {
      return column.cells.contains(program.key()) ? column.cells.at(program.key()) : "";
    });
  if (std::ranges::any_of(columns, [](const Column &column) { return !column.mean.empty(); }))
    addRow("**geometric mean**", &Column::mean);
  return text.markdown();
}

std::string medianAndSpread(const Json &samples) {
  const std::string middle = fmt::format("{:.3f}", measure::median(samples));
  return samples.size() == 1 ? middle : fmt::format("{} ±{:.1f}%", middle, 50 * measure::spread(samples));
}

const char *clockOf(const Json &results) {
  return ranOnGpu(results) ? "GPU time" : "The emulator's own time, which says nothing of a GPU,";
}

std::string summarizeChecks(const Json &, const Json &programs) {
  std::string text;
  for (const char *mode : {"off", "verify", "auto"}) {
    size_t passed = 0, variants = 0;
    for (const Json &program : programs) {
      passed += program.at(mode).at("passed").get<bool>();
      variants += program.at(mode).at("variants").get<size_t>();
    }
    text += fmt::format("- `{}`: {} of {} programs pass, with {} variants.\n", mode, passed, programs.size(),
                        variants);
  }
  size_t passed = 0, runs = 0;
  for (const Json &program : programs)
    for (const Json &run : program.value("forms", Json::object()))
      passed += run.at("passed").get<bool>(), ++runs;
  return text + fmt::format("- With a form forced: {} of {} runs pass.\n", passed, runs);
}

std::string judgeGoal(const Ratios &ratios) {
  constexpr double goal = 2, mostLoss = 1.02;
  std::vector<std::string> slower;
  for (const auto &[name, ratio] : ratios)
    if (1 / ratio > mostLoss)
      slower.push_back(name);
  const double mean = geometricMeanOf(ratios);
  return fmt::format("\nThe goal, twice nvcc's speed with no program over 2% slower, is {}: {:.2f} over "
                     "{} programs; slower: {}.\n",
                     mean >= goal && slower.empty() ? "met" : "not met", mean, ratios.size(),
                     slower.empty() ? "none" : fmt::format("{}", fmt::join(slower, ", ")));
}

std::string summarizeBenchmark(const Json &results, const Json &programs) {
  const Ratios specialized = ratiosOf(programs, "specialized");
  return fmt::format("{} by events: medians, ± half the distance between the quartiles.\n\n",
                     clockOf(results)) +
         table(programs, {columnOf("nvcc, ms", programs, "nvcc", medianAndSpread),
                          columnOf("specialised, ms", programs, "specialized", medianAndSpread),
                          ratioColumn("stock Clang", ratiosOf(programs, "clang")),
                          ratioColumn("ahead of time", ratiosOf(programs, "generic")),
                          ratioColumn("specialised", specialized), variantsColumn(programs),
                          compileTimeColumn(programs)}) +
         (ranOnGpu(results) && !specialized.empty() ? judgeGoal(specialized) : "");
}

std::string summarizeInstructions(const Json &results, const Json &part) {
  constexpr size_t shown = 12;
  const std::vector<std::string> lines = part.at("findings");
  std::string text = ranOnGpu(results) ? "The emulator against the GPU" : "The emulator against itself";
  text += fmt::format(": {}.\n", lines.back());
  for (size_t index = 0; index < std::min(shown, lines.size() - 1); ++index)
    text += fmt::format("- `{}`\n", lines[index]);
  return text;
}

/// Over all builds but nvcc's.
std::string judgeProxy(const Json &timed, const Json &proxies, const char *title, const char *measure) {
  std::vector<double> predicted, measured, errors;
  for (const char *build : {"clang", "generic", "specialized"}) {
    const Ratios times = ratiosOf(timed, build);
    for (const auto &[name, ratio] : ratiosOf(proxies, build, measure))
      if (times.contains(name)) {
        predicted.push_back(ratio);
        measured.push_back(times.at(name));
        errors.push_back(std::max(ratio / times.at(name), times.at(name) / ratio));
      }
  }
  if (errors.empty())
    return {};
  return fmt::format("- {} predicts the ratios of GPU time with a rank correlation of {:.2f}. It is off by a "
                     "factor of {:.2f} in the median, and {:.2f} at most.\n",
                     title, measure::rankCorrelation(predicted, measured), measure::median(errors),
                     measure::quantile(errors, 1));
}

std::string summarizeProxies(const Json &results, const Json &programs) {
  const auto ratios = [&](const std::string &title, const char *build, const char *measure) {
    return ratioColumn(title, ratiosOf(programs, build, measure));
  };
  const auto microseconds = [](const Json &build) {
    return fmt::format("{:.1f}", build.at("modelled_ns").get<double>() / 1e3);
  };
  std::string text =
      "Proxies from the emulator at the small sizes, not speed-ups.\n\n" +
      table(programs, {columnOf("nvcc's modelled time, µs", programs, "nvcc", microseconds),
                       ratios("modelled: stock Clang", "clang", "modelled_ns"),
                       ratios("ahead of time", "generic", "modelled_ns"),
                       ratios("specialised", "specialized", "modelled_ns"),
                       ratios("issue cost: stock Clang", "clang", "issue_cost"),
                       ratios("ahead of time", "generic", "issue_cost"),
                       ratios("specialised", "specialized", "issue_cost"),
                       ratios("static SASS: specialised", "specialized", "sass_instructions")});
  if (!ranOnGpu(results))
    return text;
  const Json timed = resultsOf(results, "benchmark");
  return text + "\n" + judgeProxy(timed, programs, "Modelled time", "modelled_ns") +
         judgeProxy(timed, programs, "Issue cost", "issue_cost") +
         judgeProxy(timed, programs, "Static SASS", "sass_instructions");
}

std::string summarizeExtra(const Json &results, const Json &programs) {
  const char *measure = ranOnGpu(results) ? "time_ns" : "modelled_ns";
  const auto milliseconds = [&](const Json &build) {
    return fmt::format("{:.3f}", build.at(measure).get<double>() / 1e6);
  };
  return fmt::format("{} of all kernels.\n\n",
                     ranOnGpu(results) ? "GPU time by CUPTI" : "Modelled time, a proxy,") +
         table(programs, {columnOf("nvcc, ms", programs, "nvcc", milliseconds),
                          ratioColumn("stock Clang", ratiosOf(programs, "clang", measure)),
                          ratioColumn("ahead of time", ratiosOf(programs, "generic", measure)),
                          ratioColumn("specialised", ratiosOf(programs, "specialized", measure))});
}

std::string summarizeProcesses(const Json &results, const Json &programs) {
  return fmt::format("Time of the whole process{}.\n\n",
                     ranOnGpu(results) ? "" : " on the emulator, which says nothing of a GPU") +
         table(programs, {columnOf("nvcc, s", programs, "nvcc", medianAndSpread),
                          ratioColumn("cold cache", ratiosOf(programs, "cold")),
                          ratioColumn("warm cache", ratiosOf(programs, "warm")), variantsColumn(programs)});
}

std::string summarizeSanitizer(const Json &, const Json &runs) {
  std::string text;
  for (const auto &[name, run] : runs.items())
    text += fmt::format("- {}: {}, with {} variants.\n", name,
                        run.at("passed").get<bool>() ? "clean" : "not clean", run.at("variants").dump());
  return text;
}

std::string summarizeCounters(const Json &, const Json &programs) {
  const auto both = [](const Json &count) {
    const double emulator = count.at("emulator"), hardware = count.at("hardware");
    return hardware == 0 ? fmt::format("{:.0f} for 0", emulator) : fmt::format("{:.2f}", emulator / hardware);
  };
  std::vector<Column> columns;
  for (const char *counter :
       {"issue_cost", "global_sectors", "local_sectors", "shared_wavefronts", "modelled_ns"})
    columns.push_back(columnOf(counter, programs, counter, both));
  return "The emulator's figure divided by Nsight Compute's, for nvcc's builds at the small sizes.\n\n" +
         table(programs, columns);
}

struct Section {
  const char *part;
  std::string (*summarize)(const Json &results, const Json &ofPart);
};

constexpr Section sections[] = {{"checks", summarizeChecks},
                                {"benchmark", summarizeBenchmark},
                                {"instructions", summarizeInstructions},
                                {"proxies", summarizeProxies},
                                {"extra", summarizeExtra},
                                {"process", summarizeProcesses},
                                {"sanitizer", summarizeSanitizer},
                                {"counters", summarizeCounters}};

} // namespace

std::string summarize(const Json &results) {
  const Json &run = results.at("run");
  std::string text = fmt::format("# Hone beside nvcc, on {}\n\nBuilt from {}. A ratio is nvcc's figure "
                                 "divided by another's, so above 1 is a gain.\n",
                                 run.at("machine").get<std::string>(),
                                 run.at("bundle").at("description").get<std::string>());
  for (const auto &[name, summarizePart] : sections) {
    if (!results.at("parts").contains(name))
      continue;
    const Json &part = results.at("parts").at(name);
    std::string remarks;
    for (const Json &failure : part.at("failures"))
      remarks += fmt::format("- **Failed:** {}: {}\n", failure.at("name").get<std::string>(),
                             failure.at("cause").get<std::string>());
    for (const Json &note : part.at("notes"))
      remarks += fmt::format("- {}\n", note.get<std::string>());
    if (!part.at("results").empty())
      remarks.insert(0, summarizePart(results, part.at("results")) + (remarks.empty() ? "" : "\n"));
    if (!remarks.empty())
      text += fmt::format("\n## {}\n\n{}", name, remarks);
  }
  return text;
}

} // namespace hone::bench
