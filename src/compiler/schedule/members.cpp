#include "compiler/schedule/members.h"

#include <llvm/Analysis/ScalarEvolution.h>

using namespace llvm;

namespace hone::schedule {

FactorSet Members::ofBlocks() const {
  FactorSet found = 0;
  for (const auto [position, factor] : enumerate(factors_))
    found |= FactorSet{factor.axis >= firstGridAxis} << position;
  return found;
}

FactorSet Members::factorsOf(const Value *value) const {
  FactorSet found = 0;
  for (const auto [position, shapes] : enumerate(shapes_))
    found |= FactorSet{!shapes->of(value).isSame()} << position;
  return found;
}

unsigned Members::count(FactorSet factors) const {
  unsigned count = 1;
  for (const auto [position, factor] : enumerate(factors_))
    count *= factors >> position & 1 ? factor.count : 1;
  return count;
}

SmallVector<unsigned, 16> Members::along(FactorSet factors) const {
  return to_vector<16>(make_filter_range(
      seq(count(all())), [&](unsigned member) { return project(member, factors) == member; }));
}

unsigned Members::digitOf(unsigned member, size_t factor) const {
  return member / count((1U << factor) - 1) % factors_[factor].count;
}

unsigned Members::project(unsigned member, FactorSet factors) const {
  unsigned projected = 0, weight = 1;
  for (const auto [position, factor] : enumerate(factors_)) {
    projected += factors >> position & 1 ? member / weight % factor.count * weight : 0;
    weight *= factor.count;
  }
  return projected;
}

unsigned Members::offsetOf(unsigned member, unsigned axis) const {
  unsigned offset = 0;
  for (const auto [position, factor] : enumerate(factors_))
    offset += factor.axis == axis ? digitOf(member, position) * factor.step : 0;
  return offset;
}

std::optional<Members::Split> Members::splitAt(const BasicBlock &block, FactorSet factors) const {
  Split split{};
  bool partsWithin = false;
  for (const auto [position, shapes] : enumerate(shapes_))
    for (const auto &[region, within] : shapes->divergent())
      if (region->split == &block && factors >> position & 1) {
        split.region = region;
        split.factors |= 1U << position;
        partsWithin |= within;
      }
  if (!split.region)
    return std::nullopt;
  split.way = partsWithin ? split.region->within : split.region->atSplit;
  return split;
}

SmallVector<Members::Split> Members::splits() const {
  SmallVector<Split> splits;
  for (const BasicBlock *block : blocks_)
    if (const std::optional<Split> split = splitAt(*block, all()))
      splits.push_back(*split);
  return splits;
}

Variation::Variation(Function &kernel, FunctionAnalysisManager &analyses, bool keepsConvergence)
    : regions_(kernel, analyses, keepsConvergence),
      evolution_(analyses.getResult<ScalarEvolutionAnalysis>(kernel)) {}

Members Variation::membersOf(const Schedule &schedule) {
  Members members;
  members.blocks_ = regions_.blocks();
  members.factors_ = schedule.factors();
  for (const Factor &factor : members.factors_)
    members.shapes_.push_back(
        &byFactor_.try_emplace(factor, regions_, evolution_, Group::of(factor)).first->second);
  return members;
}

} // namespace hone::schedule
