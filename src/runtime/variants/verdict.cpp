#include "runtime/variants/verdict.h"

#include "support/error.h"
#include "support/log.h"

#include <utility>

namespace hone::runtime {
namespace {

std::vector<std::string> namesOf(const std::vector<protocol::Form> &forms) {
  std::vector<std::string> names(forms.size());
  std::ranges::transform(forms, names.begin(), &protocol::Form::name);
  return names;
}

} // namespace

Verdict::Verdict(const VariantSupply &supply, const protocol::Variant &variant) : supply_(supply) {
  const Services &services = supply.services;
  if (!variant.tables.empty() &&
      (services.data != DataPolicy::Cached || protocol::hasAddresses(variant.tables)))
    return;
  // Devices of one architecture may share a cache, and differ in their size.
  cacheKey_ = protocol::digestOf(
      fmt::format("{} {} {}", supply.kernelKey, clockOf(services.driver), supply.device.multiprocessors()));
  entry_ = {.entryName = variant.entryName,
            .facts = variant.facts,
            .tables = variant.tables,
            .label = variant.label};
  entry_.label.clock =
      fmt::format("{} on {} multiprocessors", clockOf(services.driver), supply.device.multiprocessors());
  if (const auto stored = services.queue.cache().find(cacheKey_, variant.facts, variant.tables))
    order_ = namesOf(stored->forms);
}

void Verdict::replace(std::vector<protocol::Form> ranked) {
  const bool rejectedPlain = rejectsPlain();
  const std::vector<std::string> order = std::exchange(order_, namesOf(ranked));
  // The order of the other losers decides nothing, and is not worth a write.
  if (cacheKey_.empty() || (std::ranges::is_permutation(order, order_) && order.front() == order_.front() &&
                            rejectedPlain == rejectsPlain()))
    return;
  entry_.forms = std::move(ranked);
  try {
    supply_.services.queue.cache().store(cacheKey_, entry_);
  } catch (const Error &error) {
    log("{}: not cached: {}", supply_.name, error.what());
  }
}

} // namespace hone::runtime
