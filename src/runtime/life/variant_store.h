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
  /// Adds up to `most` of the cache's variants that `suits` accepts, the most recently used first.
  std::vector<VariantLife *> adoptRecent(VariantKind kind, size_t most,
                                         const std::function<bool(const protocol::Variant &)> &suits);
  /// Takes the results of the compiles that have ended.
  void collect();
  void dropCounting(VariantKind kind);

private:
  const Backend &backend_;
  std::list<VariantLife> byFacts_;
  std::list<VariantLife> withData_;
};

} // namespace hone::runtime
