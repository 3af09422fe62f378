#include "cli/comparison.h"

#include "driver/options/written_arguments.h"
#include "support/environment.h"
#include "support/text.h"
#include "support/text_table.h"

#include <algorithm>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>
#include <regex>

namespace hone::cli {
namespace {

/// One build's sums over the variants of a kernel, or over all kernels.
struct Figures {
  uint64_t launches = 0;
  uint64_t specializedLaunches = 0;
  unsigned registers = 0;
  std::optional<unsigned> spillBytes;
  double issueCost = 0;
  double nanoseconds = 0;

  void add(const report::KernelReport &kernel, std::optional<unsigned> spills) {
    launches += kernel.launches;
    specializedLaunches += kernel.identity.variant == "generic" ? 0 : kernel.launches;
    registers = std::max(registers, kernel.registers);
    spillBytes = std::max(spillBytes, spills);
    issueCost += kernel.issueCost;
    nanoseconds += measure::nanosecondsOf(kernel);
  }
};

struct Table {
  std::string title;
  std::map<measure::Build, Figures> rows;
};

std::optional<unsigned> spillsOf(const report::KernelReport &kernel, const BuildResult &build) {
  std::optional<unsigned> bytes;
  for (const gpu::ResourcesByFunction &cubin : build.resources)
    for (const auto &[name, resources] : cubin)
      if (protocol::identifyEntry(name) == kernel.identity)
        bytes = std::max(bytes.value_or(0), resources.spillBytes);
  return bytes;
}

/// "reduce", of "void cub::reduce<int>(int*)".
std::string bareName(std::string_view name) {
  std::string bare;
  int depth = 0;
  for (const char letter : name) {
    depth += (letter == '<' || letter == '(') - (letter == '>' || letter == ')');
    if (depth == 0 && (letter == ' ' || letter == ':'))
      bare.clear();
    else if (depth == 0 && letter != '>' && letter != ')')
      bare += letter;
  }
  return bare;
}

/// Compilers spell lambdas and libraries' namespaces differently, so kernels are paired by their bare names
/// and the order of their first launches.
std::vector<Table> tabulate(const Comparison &comparison) {
  std::vector<Table> tables;
  Table total{.title = "All kernels"};
  std::map<std::pair<std::string, size_t>, size_t> positions;
  for (const auto &[build, result] : comparison.builds) {
    std::map<std::string, std::map<std::string, size_t>> ordinals;
    for (const report::KernelReport &kernel : result.standing.report.kernels) {
      const std::string bare = bareName(kernel.identity.name);
      auto &namesakes = ordinals[bare];
      const size_t ordinal = namesakes.try_emplace(kernel.identity.name, namesakes.size()).first->second;
      const auto [position, isNew] = positions.try_emplace({bare, ordinal}, tables.size());
      if (isNew)
        tables.push_back({.title = kernel.identity.name});
      for (Table *table : {&tables[position->second], &total})
        table->rows[build].add(kernel, spillsOf(kernel, result));
    }
  }
  if (tables.size() > 1)
    tables.push_back(total);
  return tables;
}

/// A library's kernels have names of thousands of letters.
std::string shortened(const std::string &name) {
  constexpr size_t width = 110, worthReading = 1000;
  if (name.size() <= width)
    return name;
  const std::string plain = std::regex_replace(name.substr(0, worthReading), std::regex(R"(\w+::)"), "");
  return plain.size() <= width ? plain : plain.substr(0, width) + "...";
}

std::string formatTable(const Table &table, measure::Device device) {
  const auto nvcc = table.rows.find(measure::Build::Nvcc);
  const auto ratio = [&](const Figures &row, double Figures::*figure) {
    return nvcc == table.rows.end() || row.*figure == 0
               ? ""
               : fmt::format("{:.2f}", nvcc->second.*figure / row.*figure);
  };
  const bool timed = device == measure::Device::Gpu;
  std::vector<TextTable::Column> columns = {
      {"", TextTable::Align::Left, 20}, {"launches"}, {"registers"}, {.title = "spills", .width = 7}};
  if (!timed)
    columns.insert(columns.end(), {{.title = "issue cost", .width = 12}, {"ratio"}});
  columns.insert(columns.end(), {{.title = timed ? "GPU time, us" : "modelled time, us", .width = 18},
                                 {"ratio"},
                                 {"", TextTable::Align::Left}});
  TextTable text(columns);
  for (const auto &[build, row] : table.rows) {
    std::vector<std::string> cells = {fmt::format("  {}", measure::titleOf(build)),
                                      std::to_string(row.launches), std::to_string(row.registers),
                                      row.spillBytes ? fmt::format("{} B", *row.spillBytes) : "?"};
    if (!timed)
      cells.insert(cells.end(), {fmt::format("{:.0f}", row.issueCost), ratio(row, &Figures::issueCost)});
    const uint64_t generic =
        build == measure::Build::Specialized ? row.launches - row.specializedLaunches : 0;
    cells.insert(cells.end(),
                 {fmt::format("{:.1f}", row.nanoseconds / 1e3), ratio(row, &Figures::nanoseconds),
                  generic ? fmt::format("({} generic)", generic) : ""});
    text.addRow(cells);
  }
  return fmt::format("\n{}\n{}", shortened(table.title), text.plain());
}

std::string formatCompileTimes(const Comparison &comparison) {
  std::string text = fmt::format("{}, seconds of CPU time\n",
                                 comparison.isWholeBuild ? "The whole build" : "Compile and link");
  for (const auto &[build, result] : comparison.builds) {
    if (build == measure::Build::Specialized)
      continue;
    text += fmt::format("  {:18}", compilerOf(build));
    text += result.failure.empty() ? fmt::format("{:>10.2f}", result.compileSeconds)
                                   : "does not build it: " + result.failure;
    if (result.firstCompileSeconds)
      text += fmt::format("  ({:.2f} with an empty cache)", *result.firstCompileSeconds);
    text += '\n';
  }
  return text;
}

std::string formatForeignKernels(const Comparison &comparison) {
  std::string text;
  for (const auto &[build, result] : comparison.builds)
    for (const std::string &kernel : result.foreignKernels)
      text += fmt::format("{} has not compiled this kernel of its build: {}\n", compilerOf(build),
                          shortened(kernel));
  return text;
}

std::string formatAgreement(const Comparison &comparison) {
  const BuildResult &nvcc = comparison.builds.at(measure::Build::Nvcc);
  std::string text;
  for (const auto &[build, result] : comparison.builds)
    if (!result.standing.difference.empty())
      text +=
          fmt::format("The output of {} differs: {}\n", measure::titleOf(build), result.standing.difference);
  if (!nvcc.failure.empty())
    text = "The outputs were not compared, as there is no build by nvcc.\n";
  else if (text.empty())
    text = "The outputs agree.\n";
  const measure::Outcome &first =
      (nvcc.failure.empty() ? nvcc : comparison.builds.at(measure::Build::Generic)).standing.outcome;
  if (first.status != 0)
    text += fmt::format("The program failed, with {}\n", first.failure());
  return text;
}

} // namespace

Environment flagVariablesFor(measure::Build build) {
  Environment variables;
  for (const char *name : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"}) {
    const std::vector<std::string> words = split(environmentValue(name).value_or(""), ' ');
    variables[name] = fmt::to_string(
        fmt::join(build == measure::Build::Nvcc ? driver::withoutHoneOptions(words) : words, " "));
  }
  return variables;
}

std::string formatComparison(const Comparison &comparison) {
  std::string text = formatCompileTimes(comparison);
  const std::vector<Table> tables = tabulate(comparison);
  for (const Table &table : tables)
    text += formatTable(table, comparison.device);
  if (tables.empty())
    text += "\nNo kernel was measured.\n";
  else
    text += "\nA ratio is nvcc's figure divided by that row's, so above 1 is a gain.\n";
  if (!tables.empty() && comparison.device == measure::Device::Emulator)
    text += "Issue cost and modelled time are proxies from the emulator, not times on a GPU.\n";
  return text + formatForeignKernels(comparison) + formatAgreement(comparison);
}

std::string formatComparisonAsJson(const Comparison &comparison) {
  using Json = nlohmann::ordered_json;
  Json json = {
      {"format", 1},
      {"device", comparison.device == measure::Device::Gpu ? report::gpuDevice : report::emulatorDevice}};
  const bool compared = comparison.builds.at(measure::Build::Nvcc).failure.empty();
  for (const auto &[build, result] : comparison.builds) {
    Json &entry = json["builds"][measure::keyOf(build)];
    if (!result.failure.empty()) {
      entry["error"] = result.failure;
      continue;
    }
    const measure::Standing &standing = result.standing;
    entry = {{"compile_seconds", result.compileSeconds}, {"exit_status", standing.outcome.status}};
    if (result.firstCompileSeconds)
      entry["first_compile_seconds"] = *result.firstCompileSeconds;
    if (compared)
      entry["output_agrees"] = standing.difference.empty();
    if (!standing.difference.empty())
      entry["difference"] = standing.difference;
    if (!result.foreignKernels.empty())
      entry["foreign_kernels"] = result.foreignKernels;
    entry["kernels"] = Json::parse(report::formatReport(standing.report)).at("kernels");
    for (size_t index = 0; index < standing.report.kernels.size(); ++index)
      if (const auto spills = spillsOf(standing.report.kernels[index], result))
        entry["kernels"][index]["spill_bytes"] = *spills;
  }
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

} // namespace hone::cli
