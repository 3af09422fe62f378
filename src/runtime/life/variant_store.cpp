#include "runtime/life/variant_store.h"

namespace hone::runtime {
namespace {

bool isCounting(const VariantLife &life) { return life.state() == VariantLife::State::Counting; }

} // namespace

size_t VariantStore::madeCount(VariantKind kind) {
  return all(kind).size() - std::ranges::count_if(all(kind), isCounting);
}

VariantLife *VariantStore::adoptRecent(VariantKind kind,
                                       const std::function<bool(const protocol::Variant &)> &suits) {
  std::vector<protocol::Variant> &variants = cached(kind);
  const auto found = std::ranges::find_if(variants, [&](const protocol::Variant &variant) {
    return suits(variant) && std::ranges::none_of(all(kind), [&](const VariantLife &life) {
             return !isCounting(life) && life.assumed() == variant.assumed;
           });
  });
  if (found == variants.end() || isFull(kind))
    return nullptr;
  VariantLife &life = add(kind, found->assumed.facts);
  life.adopt(*found);
  return &life;
}

std::vector<protocol::Variant> &VariantStore::cached(VariantKind kind) {
  std::optional<std::vector<protocol::Variant>> &variants = cached_[kind == VariantKind::WithData];
  return variants ? *variants : variants.emplace(backend_.archive.recentVariants(kind));
}

bool VariantStore::settle() {
  bool isUnderWay = false;
  forEach([&](VariantLife &life) { isUnderWay |= life.settle(); });
  return isUnderWay;
}

void VariantStore::dropCounting(VariantKind kind) { all(kind).remove_if(isCounting); }

} // namespace hone::runtime
