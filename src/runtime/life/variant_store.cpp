#include "runtime/life/variant_store.h"

namespace hone::runtime {
namespace {

bool isCounting(const VariantLife &life) { return life.state() == VariantLife::State::Counting; }

} // namespace

size_t VariantStore::madeCount(VariantKind kind) {
  return all(kind).size() - std::ranges::count_if(all(kind), isCounting);
}

std::vector<VariantLife *>
VariantStore::adoptRecent(VariantKind kind, size_t most,
                          const std::function<bool(const protocol::Variant &)> &suits) {
  std::vector<VariantLife *> adopted;
  for (protocol::Variant &variant : backend_.archive.recentVariants(kind))
    if (adopted.size() < most && suits(variant)) {
      adopted.push_back(&add(kind, variant.assumed.facts));
      adopted.back()->adopt(std::move(variant));
    }
  return adopted;
}

void VariantStore::collect() {
  for (std::list<VariantLife> *lives : {&byFacts_, &withData_})
    std::ranges::for_each(*lives, &VariantLife::collect);
}

void VariantStore::dropCounting(VariantKind kind) { all(kind).remove_if(isCounting); }

} // namespace hone::runtime
