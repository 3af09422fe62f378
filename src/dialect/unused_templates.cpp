#include "dialect/unused_templates.h"

#include "dialect/source_repairs.h"

#include <clang/AST/ASTMutationListener.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/SemaConsumer.h>

namespace hone::dialect {
namespace {

using namespace clang;

/// Stands in front of the compiler's own consumer of diagnostics.
class ErrorHolder : public DiagnosticConsumer {
public:
  explicit ErrorHolder(CompilerInstance &compiler)
      : compiler_(compiler), engine_(compiler.getDiagnostics()), next_(*engine_.getClient()),
        ownedNext_(engine_.takeClient()) {}

  void HandleDiagnostic(DiagnosticsEngine::Level level, const Diagnostic &diagnostic) override {
    if (level != DiagnosticsEngine::Note)
      holding_ = level == DiagnosticsEngine::Error && hold(diagnostic);
    if (holding_)
      return;
    DiagnosticConsumer::HandleDiagnostic(level, diagnostic);
    next_.HandleDiagnostic(level, diagnostic);
  }

  void BeginSourceFile(const LangOptions &language, const Preprocessor *preprocessor) override {
    next_.BeginSourceFile(language, preprocessor);
  }
  void EndSourceFile() override { next_.EndSourceFile(); }

  void release(const FunctionDecl *pattern, SourceLocation use) {
    const auto entry = held_.find(pattern);
    if (entry == held_.end())
      return;
    releasing_ = true;
    for (const auto &[location, text] : std::exchange(entry->second, {})) {
      engine_.Report(location, engine_.getCustomDiagID(DiagnosticsEngine::Error, "%0")) << text;
      if (use.isValid())
        engine_.Report(use, engine_.getCustomDiagID(DiagnosticsEngine::Note, "the template is used here"));
    }
    releasing_ = false;
  }

  /// Clang passes over a declaration that an error has spoilt, so a use of it could go unnoticed.
  void releaseInvalid() {
    for (const FunctionDecl *pattern : llvm::make_first_range(held_))
      if (pattern->isInvalidDecl())
        release(pattern, {});
  }

private:
  bool hold(const Diagnostic &error) {
    const FunctionDecl *pattern = templateBeingParsed();
    const unsigned id = error.getID();
    if (releasing_ || !pattern || id < diag::DIAG_START_SEMA || id >= diag::DIAG_START_ANALYSIS ||
        SourceRepairs::mayCure(id))
      return false;
    llvm::SmallString<128> text;
    error.FormatDiagnostic(text);
    held_[pattern].emplace_back(error.getLocation(), text);
    // The engine has counted the error, and would generate no code.
    if (getNumErrors() == 0)
      engine_.Reset(/*soft=*/true);
    return true;
  }

  const FunctionDecl *templateBeingParsed() const {
    if (!compiler_.hasSema() || !compiler_.getSema().CodeSynthesisContexts.empty())
      return nullptr;
    const FunctionDecl *function = compiler_.getSema().getCurFunctionDecl();
    return function && function->isDependentContext() && function->willHaveBody() ? function : nullptr;
  }

  CompilerInstance &compiler_;
  DiagnosticsEngine &engine_;
  DiagnosticConsumer &next_;
  std::unique_ptr<DiagnosticConsumer> ownedNext_;
  llvm::MapVector<const FunctionDecl *, std::vector<std::pair<SourceLocation, std::string>>> held_;
  bool holding_ = false, releasing_ = false;
};

class InstantiationWatcher : public ASTConsumer, ASTMutationListener {
public:
  explicit InstantiationWatcher(ErrorHolder &errors) : errors_(errors) {}

private:
  ASTMutationListener *GetASTMutationListener() override { return this; }

  void InstantiationRequested(const ValueDecl *declaration) override {
    if (const auto *function = dyn_cast<FunctionDecl>(declaration))
      FunctionDefinitionInstantiated(function);
  }

  void FunctionDefinitionInstantiated(const FunctionDecl *function) override {
    errors_.release(function->getTemplateInstantiationPattern(), function->getPointOfInstantiation());
  }

  void HandleTranslationUnit(ASTContext &) override { errors_.releaseInvalid(); }

  ErrorHolder &errors_;
};

} // namespace

std::unique_ptr<ASTConsumer> holdErrorsInTemplates(CompilerInstance &compiler) {
  auto *errors = new ErrorHolder(compiler);
  compiler.getDiagnostics().setClient(errors);
  return std::make_unique<InstantiationWatcher>(*errors);
}

} // namespace hone::dialect
