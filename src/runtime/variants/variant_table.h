#pragma once

#include "runtime/guards/fact_policy.h"
#include "runtime/variants/data_variants.h"
#include "runtime/variants/form_contest.h"

#include <vector>

namespace hone::runtime {

/// The variants of one kernel in one context, from wish to loaded code, and the choice among them.
class VariantTable {
public:
  static constexpr size_t maxVariants = 8;

  VariantTable(const Services &services, CUfunction generic, protocol::KernelSummary summary,
               std::string_view image);

  /// The variant to run for this launch, if any. Its guard has been checked.
  Choice choose(const HoneLaunch &launch);

  const DeviceKernel &device() const { return supply_.device; }

private:
  struct Entry : Candidate {
    Heat heat;
    std::unique_ptr<FormContest> contest;
  };

  Entry *chooseByFacts(LaunchView &view);
  Entry *findWanted(Overlap &overlap);
  bool addWanted();
  bool isDue(const Entry &entry, const LaunchView &view) const;
  bool advance(Entry &entry, const LaunchView &view);
  void adoptCached(LaunchView &view);
  Entry *bestThatHolds(LaunchView &view);
  void reserveVariant();
  void forgetWishes();

  VariantSupply supply_;
  std::optional<DataVariants> data_;
  FactPolicy policy_;
  /// The facts that would suit the current launch best.
  protocol::Facts wanted_;
  std::vector<Entry> entries_;
  size_t variantCount_ = 0;
  bool launched_ = false;
  /// Whether a variant is of use without its data.
  bool factsSuffice_;
};

} // namespace hone::runtime
