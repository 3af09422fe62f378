#include "compiler/analysis/analyses.h"

#include "compiler/analysis/affine_accesses.h"
#include "compiler/analysis/independence.h"
#include "compiler/analysis/memory_accesses.h"
#include "compiler/analysis/thread_relations.h"
#include "compiler/ir/parameter_fields.h"

#include <llvm/Passes/PassBuilder.h>

using namespace llvm;

namespace hone::analysis {

#define HONE_ANALYSIS(name, Result, function)                                                                \
  Result function(Function &, FunctionAnalysisManager &);                                                    \
  void print(raw_ostream &, const Result &);
#include "compiler/analysis/analyses.def"

namespace {

/// Hone's analysis with the result `Value`, as LLVM's manager wants it.
template <class Value> struct Analysis : AnalysisInfoMixin<Analysis<Value>> {
  using Compute = Value (*)(Function &, FunctionAnalysisManager &);
  struct Result {
    Value value;
    /// No pass knows enough to preserve it.
    bool invalidate(Function &, const PreservedAnalyses &, FunctionAnalysisManager::Invalidator &) {
      return true;
    }
  };

  explicit Analysis(Compute compute) : compute(compute) {}
  Result run(Function &function, FunctionAnalysisManager &analyses) { return {compute(function, analyses)}; }

  Compute compute;
  static inline AnalysisKey Key;
};

// LLVM drops a function's results only when that function changes, but ours point into its callees too. So
// each function has a token that lives as long as its results, and a caller watches those of its callees.
using Token = std::shared_ptr<const Function *>;
using CalleeTokens = SmallVector<Token::weak_type, 0>;

Token createToken(Function &function, FunctionAnalysisManager &) {
  return std::make_shared<const Function *>(&function);
}

CalleeTokens watchCallees(Function &function, FunctionAnalysisManager &analyses) {
  CalleeTokens tokens;
  for (Function *callee : reachableFunctions(function))
    if (callee != &function && !callee->isDeclaration())
      tokens.push_back(analyses.getResult<Analysis<Token>>(*callee).value);
  return tokens;
}

void dropIfCalleesChanged(Function &function, FunctionAnalysisManager &analyses) {
  if (none_of(analyses.getResult<Analysis<CalleeTokens>>(function).value,
              [](const Token::weak_type &token) { return token.expired(); }))
    return;
  // Abandoning one of Hone's results drops them all, and leaves LLVM's.
  analyses.invalidate(function, PreservedAnalyses::all().abandon<Analysis<CalleeTokens>>());
  analyses.getResult<Analysis<CalleeTokens>>(function);
}

template <class Result> struct Printer : PassInfoMixin<Printer<Result>> {
  PreservedAnalyses run(Function &function, FunctionAnalysisManager &analyses) const {
    if (ir::isKernel(function))
      print(errs() << "kernel " << function.getName() << "\n", get<Result>(function, analyses));
    return PreservedAnalyses::all();
  }
  static bool isRequired() { return true; }
};

void registerWithManager(FunctionAnalysisManager &analyses) {
  analyses.registerPass([] { return Analysis<Token>(createToken); });
  analyses.registerPass([] { return Analysis<CalleeTokens>(watchCallees); });
#define HONE_ANALYSIS(name, Result, function)                                                                \
  analyses.registerPass([] { return Analysis<Result>(function); });
#include "compiler/analysis/analyses.def"
}

bool addPrinter(StringRef wanted, FunctionPassManager &passes, ArrayRef<PassBuilder::PipelineElement>) {
#define HONE_ANALYSIS(name, Result, function)                                                                \
  if (wanted == "print<hone-" name ">") {                                                                    \
    passes.addPass(Printer<Result>());                                                                       \
    return true;                                                                                             \
  }
#include "compiler/analysis/analyses.def"
  return false;
}

} // namespace

template <class Result> const Result &get(Function &function, FunctionAnalysisManager &analyses) {
  dropIfCalleesChanged(function, analyses);
  return analyses.getResult<Analysis<Result>>(function).value;
}

#define HONE_ANALYSIS(name, Result, function)                                                                \
  template const Result &get<Result>(Function &, FunctionAnalysisManager &);
#include "compiler/analysis/analyses.def"

void registerAnalyses(PassBuilder &builder) {
  builder.registerAnalysisRegistrationCallback(registerWithManager);
  builder.registerPipelineParsingCallback(addPrinter);
}

FunctionAnalysisManager createAnalysisManager() {
  FunctionAnalysisManager analyses;
  PassBuilder().registerFunctionAnalyses(analyses);
  registerWithManager(analyses);
  return analyses;
}

} // namespace hone::analysis
