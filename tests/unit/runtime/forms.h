#pragma once

// Variants and forms without real code. A fake device tells their kernels apart by name.

#include "protocol/variant.h"

namespace hone::runtime {

inline protocol::Form formOf(std::string recipe, const std::vector<std::string> &entryNames) {
  protocol::Form form{std::move(recipe), {}};
  for (const std::string &name : entryNames)
    form.plan.kernels.push_back({name, "code"});
  return form;
}

/// Its plain form's kernel is called "plain".
inline protocol::Variant variantOf(protocol::Facts facts, std::vector<protocol::Form> rivals = {}) {
  rivals.insert(rivals.begin(), formOf(protocol::plainName, {"plain"}));
  std::vector<protocol::Extent> extents(facts.size());
  return {
      {.entryName = "plain", .deviceArch = 90}, {std::move(facts)}, std::move(extents), std::move(rivals)};
}

} // namespace hone::runtime
