#pragma once

#include "runtime/guards/fact_policy.h"
#include "runtime/life/variant_store.h"

namespace hone::runtime {

/// Decides which facts get a variant, and finds the one whose facts suit a launch best.
class FactSelector {
public:
  FactSelector(VariantStore &store, const protocol::KernelSummary &kernel);

  /// To be called once for each launch, before the next two.
  void observe(const LaunchView &view);
  /// The facts that a new variant for this launch should have.
  const protocol::Facts &wanted(LaunchView &view);
  /// The guard of what it returns has been checked.
  Dispatch choose(LaunchView &view);
  void addWishes(std::vector<protocol::Wish> &wishes);

private:
  static constexpr VariantKind kind = VariantKind::ByFacts;

  VariantLife *findWanted(Overlap &overlap);
  bool addWanted();
  bool isDue(const Heat &heat, const LaunchView &view) const;
  bool advance(VariantLife &life, LaunchView &view);
  void explainWait(VariantLife *life, LaunchView &view);
  Dispatch serveByAnother(LaunchView &view, const VariantLife *tried);
  void noteVariant();
  void generalize(protocol::Wish &wish);

  VariantStore &store_;
  const Backend &backend_;
  const protocol::KernelSummary &kernel_;
  /// The program has asked for some value to be folded.
  const bool isAskedFor_;
  FactPolicy policy_;
  protocol::Facts wanted_;
};

} // namespace hone::runtime
