#include "compiler/pipeline/pass_registry.h"

#include "compiler/analysis/analyses.h"
#include "compiler/ir/parameter_fields.h"
#include "compiler/ir/remarks.h"
#include "compiler/pipeline/pass_log.h"
#include "compiler/pipeline/recipe.h"
#include "protocol/device_options.h"

#include <llvm/Passes/PassBuilder.h>

using namespace llvm;

#define HONE_LLVM_PASS(name, pass)
#define HONE_PASS(name, need, Unit, folder, function)                                                        \
  namespace hone::folder {                                                                                   \
  bool function(std::add_lvalue_reference_t<Unit>, AnalysisManager<Unit> &);                                 \
  }
#include "compiler/pipeline/passes.def"
#define HONE_TRANSFORM(name, function, ...)                                                                  \
  namespace hone::transforms {                                                                               \
  ir::Refusal function(Function &, StringRef, FunctionAnalysisManager &);                                    \
  }
#include "compiler/transforms/transforms.def"

namespace hone::pipeline {
namespace {

enum class Need { Required, Optional };

constexpr StringLiteral prefix = "hone-";

/// "hone-unroll" for "hone-unroll<fully>".
StringRef withoutParameter(StringRef pass) { return pass.split('<').first; }

/// A name of --hone-disable's, and a pass that it covers.
struct Switch {
  StringRef name, pass;
};

ArrayRef<Switch> switches() {
  static const std::vector<Switch> all = [] {
    std::vector<Switch> found;
#define HONE_LLVM_PASS(name, pass) found.push_back({name, pass});
#define HONE_PASS(name, need, Unit, folder, function)                                                        \
  if (Need::need == Need::Optional)                                                                          \
    found.push_back({withoutParameter(name), withoutParameter("hone-" name)});
#include "compiler/pipeline/passes.def"
#define HONE_TRANSFORM(name, function, ...) found.push_back({name, "hone-" name});
#include "compiler/transforms/transforms.def"
    return found;
  }();
  return all;
}

/// LLVM knows a pass by its class, so each has its own. `Name` gives the name in pipelines.
template <class Unit, auto function, Need need, class Name>
struct Pass : PassInfoMixin<Pass<Unit, function, need, Name>> {
  static StringRef name() { return withoutParameter(Name()()); }
  static bool isRequired() { return need == Need::Required; }

  PreservedAnalyses run(Unit &unit, AnalysisManager<Unit> &analyses) const {
    const bool changed =
        runLogged(name().drop_front(prefix.size()), unit, [&] { return function(unit, analyses); });
    return changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
};

template <class Unit, auto function, Need need, class Name> void registerPass(PassBuilder &builder, Name) {
  using Registered = Pass<Unit, function, need, Name>;
  if (PassInstrumentationCallbacks *callbacks = builder.getPassInstrumentationCallbacks())
    callbacks->addClassToPassName(Registered::name(), Registered::name());
  builder.registerPipelineParsingCallback(
      [](StringRef text, PassManager<Unit> &passes, ArrayRef<PassBuilder::PipelineElement>) {
        if (text == Name()())
          passes.addPass(Registered());
        return text == Name()();
      });
}

/// A transform, which leaves its outcome in the module.
template <auto function, class Name> struct TransformPass : PassInfoMixin<TransformPass<function, Name>> {
  static StringRef name() { return Name()(); }

  PreservedAnalyses run(Function &kernel, FunctionAnalysisManager &analyses) const {
    if (!ir::isKernel(kernel))
      return PreservedAnalyses::all();
    ir::Refusal refusal;
    runLogged(name().drop_front(prefix.size()), kernel,
              [&] { return !(refusal = function(kernel, parameter, analyses)); });
    assert(!refusal || refusal->isRefusal());
    refusal ? ir::attachRefusal(*kernel.getParent(), *refusal) : ir::attachSuccess(*kernel.getParent());
    return PreservedAnalyses::none();
  }

  std::string parameter;
};

template <auto function, class Name> void registerTransform(PassBuilder &builder, Name) {
  using Registered = TransformPass<function, Name>;
  if (PassInstrumentationCallbacks *callbacks = builder.getPassInstrumentationCallbacks())
    callbacks->addClassToPassName(Registered::name(), Registered::name());
  builder.registerPipelineParsingCallback(
      [](StringRef text, FunctionPassManager &passes, ArrayRef<PassBuilder::PipelineElement>) {
        const auto [pass, rest] = text.split('<');
        const StringRef parameter = rest.rtrim('>');
        if (pass != Registered::name() || !findTransform(pass.drop_front(prefix.size()), parameter))
          return false;
        passes.addPass(Registered{.parameter = parameter.str()});
        return true;
      });
}

} // namespace

void registerPasses(PassBuilder &builder) {
  analysis::registerAnalyses(builder);
#define HONE_LLVM_PASS(name, pass)
#define HONE_PASS(name, need, Unit, folder, function)                                                        \
  registerPass<Unit, folder::function, Need::need>(builder, [] { return StringRef("hone-" name); });
#include "compiler/pipeline/passes.def"
#define HONE_TRANSFORM(name, function, ...)                                                                  \
  registerTransform<transforms::function>(builder, [] { return StringRef("hone-" name); });
#include "compiler/transforms/transforms.def"
}

std::vector<std::string> optionalPassNames() {
  std::set<std::string> names = {aliasSpacesName, coarseningName, protocol::DeviceOptions::fitRegistersName,
                                 linkPassName};
  for (const Switch &known : switches())
    names.emplace(known.name);
  return {names.begin(), names.end()};
}

bool isDisabled(std::string_view pass, const std::set<std::string> &disabled) {
  return !disabled.empty() && any_of(switches(), [&](const Switch &known) {
    return known.pass == withoutParameter(pass) && disabled.contains(known.name.str());
  });
}

} // namespace hone::pipeline
