#include "passes/pass_registry.h"

#include "passes/passes.h"

#include <llvm/Passes/PassBuilder.h>

using namespace llvm;

namespace hone {
namespace {

using Entry = bool (*)(Function &, FunctionAnalysisManager &);

constexpr std::pair<StringLiteral, Entry> entries[] = {
    {"hone-allow-fusion", allowFusion},
    {"hone-fuse-multiply-add", fuseMultiplyAdd},
    {"hone-approximate-math", approximateMath},
    {"hone-define-overflow", defineOverflow},
    {"hone-seal-arithmetic", sealArithmetic},
    {"hone-fold-sealed", foldSealed},
    {"hone-unseal-arithmetic", unsealArithmetic},
    {"hone-copy-written-parameters", copyWrittenParameters},
    {"hone-fold-facts", foldFacts},
    {"hone-measure-extents", measureExtents},
    {"hone-separate-pointers", separatePointers},
    {"hone-unroll-fully", unrollFully},
    {"hone-unroll-partly", unrollPartly},
    {"hone-narrow-integers", narrowIntegers},
    {"hone-share-addresses", shareAddresses},
    {"hone-prefer-gpu-forms", preferGpuForms},
};

struct HonePass : PassInfoMixin<HonePass> {
  explicit HonePass(Entry entry) : entry(entry) {}
  PreservedAnalyses run(Function &function, FunctionAnalysisManager &analyses) const {
    return entry(function, analyses) ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
  static bool isRequired() { return true; }
  Entry entry;
};

} // namespace

void registerPasses(PassBuilder &builder) {
  builder.registerPipelineParsingCallback(
      [](StringRef name, FunctionPassManager &passes, ArrayRef<PassBuilder::PipelineElement>) {
        for (const auto &[known, entry] : entries)
          if (name == known) {
            passes.addPass(HonePass(entry));
            return true;
          }
        return false;
      });
}

} // namespace hone
