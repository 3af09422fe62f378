#pragma once

#include "runtime/variants/variant_supply.h"

namespace hone::runtime {

inline const char *clockOf(const DriverApi &driver) {
  return driver.modelledTime ? "modelled time" : "GPU time";
}

/// What the last contest of one variant has found, in this run or an earlier one on a like device.
class Verdict {
public:
  Verdict(const VariantSupply &supply, const protocol::Variant &variant);

  /// The names of all that took part: the winner, and then the others from the fastest. Empty before a
  /// contest.
  const std::vector<std::string> &order() const { return order_; }
  bool covers(std::string_view name) const { return placeOf(name) < order_.size(); }
  /// Whether the generic kernel is better than the plain form.
  bool rejectsPlain() const { return placeOf(protocol::forms::generic) < placeOf(protocol::forms::plain); }

  /// Takes the contenders in that order, with their names and times.
  void replace(std::vector<protocol::Form> ranked);

private:
  size_t placeOf(std::string_view name) const { return std::ranges::find(order_, name) - order_.begin(); }

  const VariantSupply &supply_;
  /// Empty if the variant stays off the disk.
  std::string cacheKey_;
  /// The cache holds a verdict as a variant without code, whose forms are in that order.
  protocol::Variant entry_;
  std::vector<std::string> order_;
};

} // namespace hone::runtime
