#include "compiler/pipeline/pipelines.h"

namespace hone::pipeline {

namespace {

// clang-format off
/// One walk up the call graph. It passes over a function that is simplified and has inlined nothing since.
const std::string inlineAndSimplify =
    "cgscc(devirt<4>("
      "inline,function-attrs<skip-non-recursive-function-attrs>,argpromotion,"
      "function<eager-inv;no-rerun>("
        "sroa,hone-fold-sealed,early-cse<memssa>,hone-keep-turns,hone-order-waits,hone-keep-queried-arrays,"
        "speculative-execution,correlated-propagation,simplifycfg<switch-range-to-icmp>,"
        "instcombine<no-verify-fixpoint>,aggressive-instcombine,tailcallelim,simplifycfg<switch-range-to-icmp>,"
        "reassociate,constraint-elimination,"
        "loop-mssa(loop-instsimplify,loop-simplifycfg,licm<no-allowspeculation>,loop-rotate,licm,"
                  "simple-loop-unswitch),"
        "simplifycfg,instcombine<no-verify-fixpoint>,loop(indvars,loop-deletion,loop-unroll-full),"
        "sroa,gvn,hone-fold-sealed,sccp,bdce,instcombine<no-verify-fixpoint>,"
        "correlated-propagation,adce,memcpyopt,dse,"
        "loop-mssa(licm),simplifycfg<switch-range-to-icmp;switch-to-arithmetic;hoist-common-insts>,"
        "instcombine<no-verify-fixpoint>),"
      "function-attrs,function(require<should-not-run-function-passes>))),";

/// LLVM's inlining and simplification. Unlike -O3, it leaves out
///  - vectorising, which takes vector loads apart and loses the hint of __ldg;
///  - sinking the arms' common code, which turns two addresses into a choice of pointers.
/// It walks twice, as a caller that was too large to inline into may have shrunk in the first walk.
const std::string simplify =
    "hone-inline-large,function(lower-expect,early-cse,hone-keep-turns,simplifycfg,sroa,early-cse),"
    "ipsccp,called-value-propagation,globalopt,"
    "function(hone-keep-queried-arrays,hone-fold-sealed,instcombine<no-verify-fixpoint>,simplifycfg),always-inline,"
    "require<globals-aa>,function(invalidate<aa>),require<profile-summary>," +
    inlineAndSimplify + inlineAndSimplify +
    "function(invalidate<should-not-run-function-passes>),hone-pass-in-registers,deadargelim,globalopt,globaldce,name-anon-globals";
// clang-format on

constexpr Step copyParameters = "hone-copy-written-parameters,sroa,early-cse,instcombine<no-verify-fixpoint>";
constexpr Step foldFacts = "hone-fold-facts";
constexpr Step propagate =
    "hone-fold-sealed,sccp,instcombine<no-verify-fixpoint>,correlated-propagation,simplifycfg";

} // namespace

std::vector<Step> definingSteps(const protocol::DeviceOptions &options) {
  return {
      options.fuseMultiplyAdd ? "hone-allow-fusion" : "no-op-function",
      // Of LLVM's passes only SROA, which draws no conclusions from arithmetic, may run before these.
      "hone-define-booleans,sroa,hone-define-overflow,hone-seal-integers",
      "hone-expand-video,hone-pin-inline-ptx,hone-defer-read-only-hints",
      "hone-scope-restrict",
      "hone-free-inline-ptx",
      "nvvm-reflect,function(nvvm-intr-range)",
      "hone-hold-math",
      simplify,
      // No function may be released while another still has calls to fold.
      "function(hone-fold-math),function(hone-release-math),always-inline,ipsccp,globaldce",
      "sroa,hone-scope-restrict,hone-fold-sealed,instcombine<no-verify-fixpoint>,simplifycfg,early-cse",
      "correlated-propagation,simplifycfg",
      "loop-mssa(licm),hone-mark-pragma-loops",
      copyParameters,
      "hone-align-variables",
      options.fuseMultiplyAdd ? "hone-fuse-inline-ptx,hone-round-inline-ptx" : "hone-round-inline-ptx",
      "hone-approximate-math,hone-fuse-multiply-add,hone-join-rotations,hone-seal-arithmetic",
  };
}

std::vector<Step> linkingSteps() {
  return {
      "globaldce",
      simplify,
      copyParameters,
      "hone-align-variables",
      // Simplification makes new shifts, which a fact could turn into poison.
      "hone-seal-arithmetic",
  };
}

std::vector<Step> devirtualizingSteps() {
  constexpr Step tidy =
      "hone-fold-type-tests,simplifycfg,sroa,instcombine<no-verify-fixpoint>,loop-mssa(licm)";
  return {
      "hone-number-classes,hone-devirtualize,globaldce",
      // What `this` is aligned to is lost in inlining.
      "infer-alignment",
      "hone-inline",
      simplify,
      "hone-bound-recursive-writes",
      "hone-copy-method-arguments",
      tidy,
      "hone-hoist-fields",
      "hone-hoist-types,early-cse<memssa>,loop-mssa(licm),gvn,hone-unscope-type-tests",
      "loop-simplify,hone-unswitch-types",
      tidy,
      // The fewer vtable pointers are stored, the more addresses can be believed.
      "dse,adce",
      "hone-pack-objects,always-inline,function(hone-lower-type-tests),globaldce",
      copyParameters,
      "simplifycfg,hone-seal-arithmetic",
      "hone-cap-recursive-kernels",
  };
}

std::vector<Step> tableSteps() {
  return {
      "function(hone-drop-hints),always-inline,globaldce",
      "hone-split-arrays,adce,sroa",
      foldFacts,
      propagate,
      "loop-mssa(loop-rotate,licm),early-cse",
      "hone-fold-tables",
      // While the copies of a test still all have the same form.
      "hone-merge-matches",
      // An interpreter's stack moves into registers.
      "sccp,instsimplify,sroa,adce",
  };
}

std::vector<Step> optimizingSteps(bool variant) {
  constexpr Step unrollFully = "hone-unroll<fully>";
  constexpr Step freeArrays = "sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>";

  std::vector<Step> steps = {"hone-drop-hints"};
  const auto add = [&](std::initializer_list<Step> more) { steps.insert(steps.end(), more); };
  if (variant)
    add({
        "always-inline,globaldce",
        foldFacts,
        propagate,
        // Unrolling brings array fields of the parameters into view, and they may bound the next loops.
        unrollFully,
        freeArrays,
        foldFacts,
        propagate,
        "loop-mssa(loop-rotate,licm),loop(indvars,loop-deletion)",
    });
  add({unrollFully, freeArrays, foldFacts, propagate, "infer-alignment,hone-widen-accesses"});
  if (variant)
    add({
        // Before anything relies on the pointers being apart.
        "hone-measure-extents",
        "hone-separate-pointers",
        // Sums move into registers here, which makes loops short enough to unroll.
        "loop-mssa(licm),gvn,dse,instcombine<no-verify-fixpoint>,loop(indvars,loop-deletion)",
        unrollFully,
        freeArrays,
        foldFacts,
        propagate,
        // Only if these steps may have traced more accesses to the arguments.
        "hone-measure-extents",
        // The proofs of the transforms need to see each index.
        "hone-rejoin-extensions",
    });
  add({"hone-mark-read-only"});
  return steps;
}

// Not earlier, as the analyses would take the guard's accesses and its barrier for the program's.
std::vector<Step> guardSteps() { return {"hone-guard-tables", foldFacts}; }

std::vector<Step> loweringSteps(bool variant) {
  return {
      "hone-place-tables",
      "hone-narrow-integers",
      "instcombine<no-verify-fixpoint>,correlated-propagation,loop-mssa(licm)",
      // The estimate of a variant's work could not count these rounds, and its forms load ahead instead.
      variant ? "hone-unroll<partly>" : "hone-unroll<partly>,hone-unroll<strided>",
      // Unrolling gives a loop a second counter.
      "loop(indvars)",
      "hone-select-elements,adce,sroa",
      "sccp,instcombine<no-verify-fixpoint>,simplifycfg,gvn,dse,adce,loop-mssa(licm),hone-fold-sealed",
      "simplifycfg<switch-to-lookup;bonus-inst-threshold=4>",
      // While each address is still whole. No alignment is seen through a cast between spaces, which global
      // pointers have only after the inference, and shared ones only before it.
      "infer-alignment",
      "hone-assign-spaces",
      "hone-anchor-pointers,infer-address-spaces",
      "infer-alignment",
      "hone-rejoin-extensions,hone-shield-indices,separate-const-offset-from-gep",
      "speculative-execution",
      // These two stand in for LLVM's loop strength reduction, and leave the rest to its straight-line
      // passes.
      "hone-share-addresses",
      "loop-simplify,hone-step-addresses",
      "hone-shield-indices,slsr",
      "gvn",
      "nary-reassociate",
      "early-cse,loop-mssa(licm),adce",
      "infer-alignment,hone-shield-indices,load-store-vectorizer",
  };
}

// None of these moves a load back.
std::vector<Step> finishingSteps() {
  return {
      "hone-start-copies,simplifycfg",
      // No pass that makes constants or prunes undefined behaviour may follow.
      "hone-unseal-arithmetic",
      "hone-prefer-gpu-forms",
      "div-rem-pairs",
      "hone-bypass-division",
      "hone-divide-by-reciprocal",
      "hone-hide-divisors",
      // The back end would declare another file's thunks as weak, which ptxas refuses.
      "function(early-cse),elim-avail-extern,globaldce",
      "hone-sink-into-branches,hone-rematerialize",
      // After the last merging of equal values, so that each multiplication stays beside its addition.
      "hone-scale-indices",
      "hone-apply-read-only-hints,hone-place-scoped-atomics,hone-shield-back-end",
      // The back end merges accesses and infers spaces again.
      "hone-shield-indices",
      "hone-anchor-pointers",
  };
}

std::vector<Step> debugSteps() { return {"hone-define-booleans", "default<O0>,globaldce"}; }

} // namespace hone::pipeline
