#pragma once

#include "runtime/guards/fact_policy.h"
#include "runtime/life/variant_store.h"

namespace hone::runtime {

/// Decides which facts get a variant, and finds the one whose facts suit a launch best.
class FactSelector {
public:
  FactSelector(VariantStore &store, std::span<const protocol::Slot> slots);

  /// For a kernel's first launch. An earlier run may have learnt that a value keeps changing, and by the time
  /// this run has too, the device may be busy for good.
  void adoptCached(LaunchView &view);
  /// To be called once for each launch, before the next two.
  void observe(const LaunchView &view);
  /// The facts that a new variant for this launch should have.
  const protocol::Facts &wanted(LaunchView &view);
  /// The guard of what it returns has been checked.
  Dispatch choose(LaunchView &view);

private:
  static constexpr VariantKind kind = VariantKind::ByFacts;

  VariantLife *findWanted(Overlap &overlap);
  bool addWanted();
  bool isDue(const Heat &heat, const LaunchView &view) const;
  bool advance(VariantLife &life, LaunchView &view);
  Dispatch serveByAnother(LaunchView &view, const VariantLife *tried);
  void noteVariant();

  VariantStore &store_;
  const Backend &backend_;
  /// The program has asked for some value to be folded.
  const bool isAskedFor_;
  FactPolicy policy_;
  protocol::Facts wanted_;
};

} // namespace hone::runtime
