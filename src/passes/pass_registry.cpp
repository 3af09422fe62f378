#include "passes/pass_registry.h"

#include "passes/pass_log.h"
#include "passes/passes.h"

#include <llvm/Passes/PassBuilder.h>

using namespace llvm;

namespace hone {
namespace {

template <class Unit> using Entry = bool (*)(Unit &, AnalysisManager<Unit> &);

constexpr std::pair<StringLiteral, Entry<Module>> moduleEntries[] = {
    {"hone-number-classes", numberClasses}, {"hone-devirtualize", devirtualize},
    {"hone-inline-methods", inlineMethods}, {"hone-bound-recursive-writes", boundRecursiveWrites},
    {"hone-pack-objects", packObjects},
};

constexpr std::pair<StringLiteral, Entry<Function>> functionEntries[] = {
    {"hone-allow-fusion", allowFusion},
    {"hone-hold-math", holdMath},
    {"hone-fold-math", foldMath},
    {"hone-release-math", releaseMath},
    {"hone-fuse-multiply-add", fuseMultiplyAdd},
    {"hone-approximate-math", approximateMath},
    {"hone-define-booleans", defineBooleans},
    {"hone-define-overflow", defineOverflow},
    {"hone-seal-integers", sealIntegers},
    {"hone-join-rotations", joinRotations},
    {"hone-pin-inline-ptx", pinInlinePtx},
    {"hone-scope-restrict", scopeRestrict},
    {"hone-defer-read-only-hints", deferReadOnlyHints},
    {"hone-apply-read-only-hints", applyReadOnlyHints},
    {"hone-order-waits", orderWaits},
    {"hone-keep-turns", keepTurns},
    {"hone-shield-indices", shieldIndices},
    {"hone-keep-queried-arrays", keepQueriedArrays},
    {"hone-shield-back-end", shieldBackEnd},
    {"hone-seal-arithmetic", sealArithmetic},
    {"hone-fold-sealed", foldSealed},
    {"hone-unseal-arithmetic", unsealArithmetic},
    {"hone-hide-divisors", hideDivisors},
    {"hone-copy-written-parameters", copyWrittenParameters},
    {"hone-copy-method-arguments", copyMethodArguments},
    {"hone-hoist-fields", hoistFields},
    {"hone-scope-type-tests", scopeTypeTests},
    {"hone-unscope-type-tests", unscopeTypeTests},
    {"hone-unswitch-types", unswitchTypes},
    {"hone-cap-recursive-kernels", capRecursiveKernels},
    {"hone-fold-type-tests", foldTypeTests},
    {"hone-lower-type-tests", lowerTypeTests},
    {"hone-fold-facts", foldFacts},
    {"hone-measure-extents", measureExtents},
    {"hone-separate-pointers", separatePointers},
    {"hone-split-arrays", splitArrays},
    {"hone-evaluate-partially", evaluatePartially},
    {"hone-merge-matches", mergeMatches},
    {"hone-guard-tables", guardTables},
    {"hone-split-branch", splitBranch},
    {"hone-split-branch-by-list", splitBranchByList},
    {"hone-split-loops", splitLoops},
    {"hone-coarsen-threads", coarsenThreads},
    {"hone-prefetch-loads", prefetchLoads},
    {"hone-estimate-thread-work", estimateThreadWork},
    {"hone-drop-hints", dropHints},
    {"hone-anchor-pointers", anchorPointers},
    {"hone-assign-spaces", assignSpaces},
    {"hone-mark-insisted-loops", markInsistedLoops},
    {"hone-rejoin-extensions", rejoinExtensions},
    {"hone-unroll-fully", unrollFully},
    {"hone-unroll-partly", unrollPartly},
    {"hone-narrow-integers", narrowIntegers},
    {"hone-share-addresses", shareAddresses},
    {"hone-bypass-division", bypassDivision},
    {"hone-divide-by-reciprocal", divideByReciprocal},
    {"hone-step-addresses", stepAddresses},
    {"hone-scale-indices", scaleIndices},
    {"hone-free-inline-ptx", freeInlinePtx},
    {"hone-widen-copies", widenCopies},
    {"hone-mark-read-only", markReadOnly},
    {"hone-sink-into-branches", sinkIntoBranches},
    {"hone-prefer-gpu-forms", preferGpuForms},
};

template <class Unit> struct HonePass : PassInfoMixin<HonePass<Unit>> {
  HonePass(StringRef passName, Entry<Unit> entry) : passName(passName), entry(entry) {}
  PreservedAnalyses run(Unit &unit, AnalysisManager<Unit> &analyses) const {
    const bool changed = runLogged(passName, unit, [&] { return entry(unit, analyses); });
    return changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
  static bool isRequired() { return true; }
  StringRef passName;
  Entry<Unit> entry;
};

template <class Unit>
void registerEntries(PassBuilder &builder, ArrayRef<std::pair<StringLiteral, Entry<Unit>>> entries) {
  builder.registerPipelineParsingCallback(
      [entries](StringRef name, PassManager<Unit> &passes, ArrayRef<PassBuilder::PipelineElement>) {
        for (const auto &[known, entry] : entries)
          if (name == known) {
            passes.addPass(HonePass<Unit>(known, entry));
            return true;
          }
        return false;
      });
}

} // namespace

void registerPasses(PassBuilder &builder) {
  registerEntries<Module>(builder, moduleEntries);
  registerEntries<Function>(builder, functionEntries);
}

} // namespace hone
