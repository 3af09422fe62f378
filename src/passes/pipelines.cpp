#include "passes/pipelines.h"

namespace hone {

std::vector<Step> definingSteps(const DeviceOptions &options) {
  return {
      {options.fuseMultiplyAdd ? "hone-allow-fusion" : "no-op-function"},
      // LLVM's inlining and simplification, without the vectorising and unrolling that would hide the loops.
      {"thinlto-pre-link<O3>"},
      {"hone-copy-written-parameters,sroa,early-cse,instcombine<no-verify-fixpoint>"},
      {"hone-approximate-math,hone-fuse-multiply-add,hone-define-overflow,hone-seal-arithmetic"},
  };
}

std::vector<Step> linkingSteps() {
  return {
      {"globaldce,thinlto-pre-link<O3>"},
      {"hone-copy-written-parameters,sroa,early-cse,instcombine<no-verify-fixpoint>"},
      // Simplification makes new shifts, which a fact could turn into poison.
      {"hone-seal-arithmetic"},
  };
}

std::vector<Step> optimizingSteps(bool variant) {
  constexpr Step foldFacts = {"hone-fold-facts", "fold-facts"};
  constexpr Step propagate = {
      "hone-fold-sealed,sccp,instcombine<no-verify-fixpoint>,correlated-propagation,simplifycfg"};
  constexpr Step unrollFully = {"hone-unroll-fully", "unroll"};
  constexpr Step freeArrays = {"sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>"};

  std::vector<Step> steps;
  const auto add = [&](std::initializer_list<Step> more) { steps.insert(steps.end(), more); };
  if (variant)
    add({
        {"always-inline,globaldce"},
        foldFacts,
        propagate,
        // Unrolling brings array fields of the parameters into view, and they may bound the next loops.
        unrollFully,
        freeArrays,
        foldFacts,
        propagate,
        {"loop-mssa(loop-rotate,licm),loop(indvars,loop-deletion)"},
    });
  add({unrollFully, freeArrays, foldFacts, propagate});
  if (variant)
    add({
        // Before anything relies on the pointers being apart.
        {"hone-measure-extents"},
        {"hone-separate-pointers", "separate-pointers"},
        // Sums move into registers here, which makes loops short enough to unroll.
        {"loop-mssa(licm),gvn,dse,instcombine<no-verify-fixpoint>,loop(indvars,loop-deletion)"},
        unrollFully,
        freeArrays,
        foldFacts,
        propagate,
    });
  add({
      {"hone-narrow-integers", "narrow-integers"},
      {"instcombine<no-verify-fixpoint>,correlated-propagation,loop-mssa(licm)"},
      {"hone-unroll-partly", "unroll"},
      {"sccp,instcombine<no-verify-fixpoint>,simplifycfg,gvn,dse,adce,loop-mssa(licm),hone-fold-sealed"},
      {"hone-share-addresses", "share-addresses"},
      // The back end merges neighbouring accesses as far as their alignment allows.
      {"infer-alignment", "widen-accesses"},
      {"simplifycfg<switch-to-lookup;bonus-inst-threshold=4>"},
      // No pass that makes constants or prunes undefined behaviour may follow.
      {"hone-unseal-arithmetic"},
      {"hone-prefer-gpu-forms", "prefer-gpu-forms"},
      {"function(div-rem-pairs),globaldce"},
  });
  return steps;
}

std::vector<Step> debugSteps() { return {{"default<O0>,globaldce"}}; }

} // namespace hone
