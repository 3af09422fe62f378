#include "cache/variant_entries.h"
#include "cli/commands.h"
#include "support/files.h"

namespace hone::cli {
namespace {

/// The entry's name covers the kernel and the assumptions.
auto identityOf(const protocol::VariantLabel &label) {
  return std::tuple(label.entryName, label.imageDigest, label.deviceArch);
}

template <class Entry> auto byVariant(const cache::Cache &cache) {
  std::map<decltype(identityOf({})), std::vector<Entry>> entries;
  for (Entry &entry : cache::recent<Entry>(cache, "", SIZE_MAX))
    entries[identityOf(entry.label)].push_back(std::move(entry));
  return entries;
}

/// Keeps the plain form, which serves what another cannot, and the winners. Before a contest, that is the
/// model's.
void keepWinners(protocol::Variant &variant, std::vector<protocol::Verdict> &verdicts) {
  std::set<std::string> winners;
  for (const protocol::Verdict &verdict : verdicts)
    if (!verdict.results.empty())
      winners.insert(verdict.results.front().recipe);
  const bool isDecided = !winners.empty();
  winners.insert(protocol::plainName);
  std::erase_if(variant.forms, [&](const protocol::Form &form) {
    return !winners.contains(form.recipe) && (isDecided || !form.isFavourite);
  });
  for (protocol::Verdict &verdict : verdicts)
    verdict.unfinished = {};
}

} // namespace

int exportCommand(const std::filesystem::path &file) {
  const cache::Cache cache = cache::Cache::open();
  auto tunedForms = byVariant<protocol::TunedForms>(cache);
  auto verdicts = byVariant<protocol::Verdict>(cache);
  protocol::Shipment shipment;
  size_t withData = 0;
  for (auto &[identity, copies] : byVariant<protocol::Variant>(cache)) {
    protocol::Variant &variant = copies.front();
    if (variant.forms.empty())
      continue;
    if (!tunedForms[identity].empty())
      std::ranges::move(tunedForms[identity].front().forms, std::back_inserter(variant.forms));
    keepWinners(variant, verdicts[identity]);
    withData += !variant.assumed.tables.empty();
    shipment.variants.push_back(std::move(variant));
    std::ranges::move(verdicts[identity], std::back_inserter(shipment.verdicts));
  }
  if (shipment.variants.empty())
    fail("{} holds no variants; run the program once with HONE_SPECIALIZE=tune", cache.folder().string());
  writeFileAtomically(file, protocol::encodeShipment(shipment));
  fmt::print("wrote {} {} to {}{}\n", shipment.variants.size(),
             shipment.variants.size() == 1 ? "variant" : "variants", file.string(),
             withData ? fmt::format("; {} with bytes of a program's data", withData) : "");
  return 0;
}

} // namespace hone::cli
