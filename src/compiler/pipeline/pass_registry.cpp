#include "compiler/pipeline/pass_registry.h"

#include "compiler/pipeline/pass_log.h"

#include <llvm/IR/PassManager.h>
#include <llvm/Passes/PassBuilder.h>

using namespace llvm;

#define HONE_PASS(name, Unit, folder, function)                                                              \
  namespace hone::folder {                                                                                   \
  bool function(Unit &, AnalysisManager<Unit> &);                                                            \
  }
#include "compiler/pipeline/passes.def"

namespace hone::pipeline {
namespace {

template <class Unit> using Entry = bool (*)(Unit &, AnalysisManager<Unit> &);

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

template <class Unit> void registerEntry(PassBuilder &builder, StringRef known, Entry<Unit> entry) {
  builder.registerPipelineParsingCallback(
      [=](StringRef name, PassManager<Unit> &passes, ArrayRef<PassBuilder::PipelineElement>) {
        if (name == known)
          passes.addPass(HonePass<Unit>(known, entry));
        return name == known;
      });
}

} // namespace

void registerPasses(PassBuilder &builder) {
#define HONE_PASS(name, Unit, folder, function) registerEntry<Unit>(builder, "hone-" name, folder::function);
#include "compiler/pipeline/passes.def"
}

} // namespace hone::pipeline
