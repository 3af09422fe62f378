#pragma once

#include "runtime/life/variant_life.h"

#include <functional>
#include <list>

namespace hone::runtime {

/// The variants of one kernel in one context. Their addresses never change.
class VariantStore {
public:
  /// Of each kind, those that have failed included.
  static constexpr size_t maxVariants = 8;

  explicit VariantStore(const Backend &backend) : backend_(backend) {}

  const Backend &backend() const { return backend_; }
  std::list<VariantLife> &all(VariantKind kind) {
    return kind == VariantKind::ByFacts ? byFacts_ : withData_;
  }
  /// Those that are past Counting.
  size_t madeCount(VariantKind kind);
  bool isFull(VariantKind kind) { return madeCount(kind) >= maxVariants; }

  /// A new one, which is Counting.
  VariantLife &add(VariantKind kind, protocol::Facts facts) {
    return all(kind).emplace_back(backend_, std::move(facts));
  }
  /// What the cache held when it was first asked, the most recently used first.
  std::vector<protocol::Variant> &cached(VariantKind kind);
  /// Adds the first of those that `suits` accepts and that is not here yet, if there is one and room for it.
  VariantLife *adoptRecent(VariantKind kind, const std::function<bool(const protocol::Variant &)> &suits);

  void forEach(const auto &visit) {
    for (std::list<VariantLife> *lives : {&byFacts_, &withData_})
      std::ranges::for_each(*lives, visit);
  }
  /// Takes the results of checks and trials. Returns whether any is still under way.
  bool settle();
  void dropCounting(VariantKind kind);

private:
  const Backend &backend_;
  std::list<VariantLife> byFacts_;
  std::list<VariantLife> withData_;
  std::array<std::optional<std::vector<protocol::Variant>>, 2> cached_;
};

} // namespace hone::runtime
