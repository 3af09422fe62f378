#include "dialect/warning_filter.h"

#include "dialect/diagnostic_filter.h"
#include "dialect/sides.h"

#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Sema/Sema.h>

namespace hone::dialect {
namespace {

using namespace clang;

/// What the functions around a place make of it. Clang has left a function when it warns of its flow.
class Surroundings : DynamicRecursiveASTVisitor {
public:
  Surroundings(ASTContext &context, SourceLocation place)
      : sources_(context.getSourceManager()), place_(sources_.getExpansionLoc(place)) {
    for (Decl *declaration : context.getTranslationUnitDecl()->noload_decls())
      TraverseDecl(declaration);
  }

  bool isOnHost = true, isOnDevice = true, isTemplate = false;

private:
  bool holdsPlace(SourceRange range) const {
    const CharSourceRange written = sources_.getExpansionRange(range);
    return written.isValid() && sources_.isPointWithin(place_, written.getBegin(), written.getEnd());
  }

  bool TraverseDecl(Decl *declaration) override {
    return !declaration || !holdsPlace(declaration->getSourceRange()) ||
           DynamicRecursiveASTVisitor::TraverseDecl(declaration);
  }

  bool VisitDecl(Decl *declaration) override {
    isTemplate |= declaration->isTemplated();
    return true;
  }

  bool VisitFunctionDecl(FunctionDecl *function) override {
    takeSidesOf(*function);
    return true;
  }

  bool VisitLambdaExpr(LambdaExpr *lambda) override {
    if (!holdsPlace(lambda->getSourceRange()))
      return true;
    isTemplate |= lambda->isGenericLambda();
    if (isOnHost && isMarked<CUDADeviceAttr>(*lambda->getCallOperator()))
      takeSidesOf(*lambda->getCallOperator());
    return true;
  }

  void takeSidesOf(const FunctionDecl &function) {
    isOnHost = !runsOnlyOnDevice(function);
    isOnDevice = !isOnHost || isMarked<CUDADeviceAttr>(function);
  }

  const SourceManager &sources_;
  SourceLocation place_;
};

/// Whether the place is in an argument of a system header's macro. g++ reads preprocessed text, in which all
/// of that macro's expansion counts as the header's.
bool isInArgumentOfSystemMacro(SourceLocation place, const SourceManager &sources) {
  for (; place.isMacroID(); place = sources.getImmediateExpansionRange(place).getBegin())
    if (sources.isInSystemMacro(place))
      return true;
  return false;
}

class WarningFilter : public DiagnosticFilter {
public:
  WarningFilter(CompilerInstance &compiler, Promotions promotions)
      : DiagnosticFilter(compiler), promotions_(std::move(promotions)) {}

private:
  struct Held {
    StoredDiagnostic warning;
    bool isFromInstantiation;
    std::vector<StoredDiagnostic> notes{};
  };

  void HandleDiagnostic(DiagnosticsEngine::Level level, const Diagnostic &diagnostic) override {
    if (level != DiagnosticsEngine::Note)
      isHolding_ = level == DiagnosticsEngine::Warning;
    if (!isHolding_)
      pass(level, diagnostic);
    else if (level == DiagnosticsEngine::Note)
      held_.back().notes.emplace_back(level, diagnostic);
    else
      held_.push_back(
          {{level, diagnostic}, compiler_.hasSema() && compiler_.getSema().inTemplateInstantiation()});
  }

  void EndSourceFile() override {
    for (const Held &held : std::exchange(held_, {})) {
      if (!isDue(held))
        continue;
      // Hone's own warnings stay warnings, since nvcc would pass the file.
      const unsigned id = held.warning.getID();
      const bool isError = id < diag::DIAG_UPPER_LIMIT && promotions_.isError(id);
      replay(isError ? DiagnosticsEngine::Error : DiagnosticsEngine::Warning, held.warning);
      for (const StoredDiagnostic &note : held.notes)
        replay(DiagnosticsEngine::Note, note);
    }
    DiagnosticFilter::EndSourceFile();
  }

  bool isDue(const Held &held) const {
    const unsigned id = held.warning.getID();
    const bool isAboutCode = id >= diag::DIAG_START_AST && id < diag::DIAG_UPPER_LIMIT;
    if (!isAboutCode || id == diag::warn_diagnose_if_succeeded || held.warning.getLocation().isInvalid() ||
        !compiler_.hasASTContext())
      return true;
    // Clang shows a deprecation in a system header if the user's code instantiates it, as of
    // std::stable_sort.
    const SourceManager &sources = compiler_.getSourceManager();
    if (sources.isInSystemHeader(held.warning.getLocation()))
      return false;
    const bool isFromGcc = promotions_.onlyFromGcc.contains(id);
    if (isFromGcc && isInArgumentOfSystemMacro(held.warning.getLocation(), sources))
      return false;
    const Surroundings around(compiler_.getASTContext(), held.warning.getLocation());
    if (around.isTemplate && (!held.isFromInstantiation || isFromGcc))
      return false;
    return compiler_.getLangOpts().CUDAIsDevice ? around.isOnDevice : around.isOnHost;
  }

  void replay(DiagnosticsEngine::Level level, const StoredDiagnostic &stored) {
    DiagnosticStorage storage;
    storage.DiagRanges.assign(stored.range_begin(), stored.range_end());
    pass(level, Diagnostic(&engine_, stored.getLocation(), stored.getID(), storage, stored.getMessage()));
  }

  Promotions promotions_;
  std::vector<Held> held_;
  /// Whether the last warning is held, as its notes then are too.
  bool isHolding_ = false;
};

} // namespace

void filterWarnings(CompilerInstance &compiler, const WarningOptions &options) {
  DiagnosticsEngine &engine = compiler.getDiagnostics();
  engine.setClient(
      new WarningFilter(compiler, chooseWarnings(engine, options, compiler.getLangOpts().CUDAIsDevice)));
}

} // namespace hone::dialect
