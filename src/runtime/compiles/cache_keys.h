#pragma once

#include "runtime/life/backend.h"

namespace hone::runtime {

inline VariantKind kindOf(const protocol::Assumptions &assumed) {
  return assumed.tables.empty() ? VariantKind::ByFacts : VariantKind::WithData;
}

/// Where the cache has one kernel's entries. Those that stay off the disk have no key.
struct CacheKeys {
  /// Digests all that a variant's code depends on, its assumptions aside.
  std::string kernel;
  DataPolicy data = DataPolicy::Cached;

  std::optional<std::string> of(VariantKind kind, std::string_view purpose) const {
    if (kind == VariantKind::ByFacts && purpose.empty())
      return kernel;
    if (kind == VariantKind::WithData && data != DataPolicy::Cached)
      return std::nullopt;
    return protocol::digestOf(kernel + (kind == VariantKind::WithData ? " data " : " facts ") +
                              std::string(purpose));
  }
  std::optional<std::string> of(VariantKind kind, protocol::Round round = protocol::Round::First) const {
    return of(kind, round == protocol::Round::First ? "" : "tuned");
  }
};

} // namespace hone::runtime
