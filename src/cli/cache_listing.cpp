#include "cli/cache_listing.h"

#include "cache/variant_entries.h"
#include "protocol/naming.h"

#include <fmt/ranges.h>
#include <map>
#include <set>

namespace hone::cli {
namespace {

/// A variant's code, its tuned forms and its verdicts are entries of their own.
struct Joined {
  std::string assumes;
  unsigned registers = 0;
  std::set<std::string> forms;
  std::string verdicts;
};

std::string describeVerdict(const protocol::Verdict &verdict) {
  const auto timeOf = [&](std::string_view recipe) {
    return verdict.covers(recipe) ? verdict.results[verdict.placeOf(recipe)].nanoseconds : 0;
  };
  const protocol::Verdict::Result &winner = verdict.results.at(0);
  std::vector<std::string> times;
  for (const auto &[recipe, nanoseconds] : verdict.results)
    if (nanoseconds > 0)
      times.push_back(fmt::format("{} {:.1f}", recipe, nanoseconds / 1e3));
  const char *baseline = timeOf(protocol::genericName) > 0 ? protocol::genericName : protocol::plainName;
  const std::string gain =
      winner.recipe == baseline || winner.nanoseconds <= 0
          ? ""
          : fmt::format(", by {:.2f} times over '{}'", timeOf(baseline) / winner.nanoseconds, baseline);
  return fmt::format("    '{}' wins{}; {}, in microseconds: {}\n", winner.recipe, gain, verdict.clock,
                     fmt::join(times, ", "));
}

} // namespace

std::string describeVariants(const cache::Cache &cache) {
  using Key = std::tuple<std::string, unsigned, std::string>;
  std::map<std::string, std::map<Key, Joined>> kernels;
  const auto joinedFor = [&](const protocol::VariantLabel &label) -> Joined & {
    const protocol::KernelIdentity identity = protocol::identifyEntry(label.entryName);
    Joined &joined = kernels[identity.name][{label.imageDigest, label.deviceArch, identity.variant}];
    joined.assumes = label.assumes;
    return joined;
  };
  const auto addForms = [&](const auto &entries) {
    for (const auto &entry : entries)
      for (const protocol::Form &form : entry.forms)
        if (form.recipe == protocol::plainName)
          joinedFor(entry.label).registers = form.plan.kernels.at(0).registers;
        else
          joinedFor(entry.label).forms.insert(form.recipe);
  };
  addForms(cache::recent<protocol::Variant>(cache, "", SIZE_MAX));
  addForms(cache::recent<protocol::TunedForms>(cache, "", SIZE_MAX));
  for (const protocol::Verdict &verdict : cache::recent<protocol::Verdict>(cache, "", SIZE_MAX))
    if (!verdict.results.empty())
      joinedFor(verdict.label).verdicts += describeVerdict(verdict);

  // What is left of a variant that has been evicted is never used.
  for (auto &[kernel, variants] : kernels)
    std::erase_if(variants, [](const auto &variant) { return variant.second.registers == 0; });
  std::erase_if(kernels, [](const auto &kernel) { return kernel.second.empty(); });

  std::string text;
  for (const auto &[kernel, variants] : kernels) {
    text += fmt::format("\n{}\n", kernel);
    for (const auto &[key, joined] : variants) {
      const auto &[image, arch, name] = key;
      text += fmt::format("  {} for sm_{}, of build {:.8}: {} registers\n    for {}\n", name, arch, image,
                          joined.registers, joined.assumes);
      if (!joined.forms.empty())
        text += fmt::format("    forms: {}\n", fmt::join(joined.forms, ", "));
      text += joined.verdicts.empty() ? "    not timed yet\n" : joined.verdicts;
    }
  }
  return text;
}

} // namespace hone::cli
