#include "cli/cache_listing.h"

#include "protocol/naming.h"

#include <fmt/ranges.h>
#include <map>
#include <set>

namespace hone::cli {
namespace {

/// A variant's code, its tuned forms and its verdicts are entries of their own.
struct Joined {
  protocol::VariantLabel label;
  std::set<std::string> forms;
  std::vector<const protocol::Variant *> verdicts;
};

std::string describeVerdict(const protocol::Variant &verdict) {
  const auto timeOf = [&](std::string_view name) {
    const auto form = std::ranges::find(verdict.forms, name, &protocol::Form::name);
    return form == verdict.forms.end() ? 0 : form->nanoseconds;
  };
  const protocol::Form &winner = verdict.forms.front();
  std::vector<std::string> times;
  for (const protocol::Form &form : verdict.forms)
    if (form.nanoseconds > 0)
      times.push_back(fmt::format("{} {:.1f}", form.name, form.nanoseconds / 1e3));
  const char *baseline =
      timeOf(protocol::forms::generic) > 0 ? protocol::forms::generic : protocol::forms::plain;
  const std::string gain =
      winner.name == baseline || winner.nanoseconds <= 0
          ? ""
          : fmt::format(", by {:.2f} times over '{}'", timeOf(baseline) / winner.nanoseconds, baseline);
  return fmt::format("    '{}' wins{}; {}, in microseconds: {}\n", winner.name, gain, verdict.label.clock,
                     fmt::join(times, ", "));
}

} // namespace

std::string describeVariants(const std::vector<protocol::Variant> &entries) {
  using Key = std::tuple<std::string, unsigned, std::string>;
  std::map<std::string, std::map<Key, Joined>> kernels;
  for (const protocol::Variant &entry : entries) {
    const protocol::KernelIdentity identity = protocol::identifyEntry(entry.entryName);
    Joined &joined =
        kernels[identity.name][{entry.label.imageDigest, entry.label.deviceArch, identity.variant}];
    if (entry.label.registers >= joined.label.registers)
      joined.label = entry.label;
    if (!entry.label.clock.empty() && !entry.forms.empty())
      joined.verdicts.push_back(&entry);
    else
      for (const protocol::Form &form : entry.forms)
        joined.forms.insert(form.name);
  }

  std::string text;
  for (const auto &[kernel, variants] : kernels) {
    text += fmt::format("\n{}\n", kernel);
    for (const auto &[key, joined] : variants) {
      const auto &[image, arch, name] = key;
      text += fmt::format("  {} for sm_{}, of build {:.8}: {} registers\n    for {}\n", name, arch, image,
                          joined.label.registers, joined.label.assumes);
      if (!joined.forms.empty())
        text += fmt::format("    forms: {}\n", fmt::join(joined.forms, ", "));
      for (const protocol::Variant *verdict : joined.verdicts)
        text += describeVerdict(*verdict);
      if (joined.verdicts.empty())
        text += "    not timed yet\n";
    }
  }
  return text;
}

} // namespace hone::cli
