#include "dialect/error_filter.h"

#include "dialect/diagnostic_filter.h"
#include "dialect/fix_its.h"
#include "dialect/marks.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTMutationListener.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Sema/Sema.h>

namespace hone::dialect {
namespace {

using namespace clang;

/// Begins the annotation in which a template keeps a held error. As an annotation, it outlives a precompiled
/// header.
constexpr StringRef heldErrorPrefix = "hone.error:";

class ErrorFilter : public DiagnosticFilter {
public:
  using DiagnosticFilter::DiagnosticFilter;

  void HandleDiagnostic(DiagnosticsEngine::Level level, const Diagnostic &diagnostic) override {
    const bool isError = level == DiagnosticsEngine::Error, isNote = level == DiagnosticsEngine::Note;
    if (isError)
      lastError_ = diagnostic.getLocation();
    if (!isNote)
      silent_ = false;
    if (silent_)
      return;
    const bool isInSource = diagnostic.getLocation().isValid();
    if ((isError || isNote) && isInSource && compiler_.hasSema()) {
      if (const Edits edits = fixItsFor(diagnostic, lastError_, compiler_.getSema()); !edits.empty())
        return passOwn(DiagnosticsEngine::Error, diagnostic.getLocation(), textOf(diagnostic), edits);
      if (isError && (waive(diagnostic) || hold(diagnostic)))
        return forget();
    }
    if (level >= DiagnosticsEngine::Error && isInSource)
      if (const Edits edits = avoidBranchForClang(diagnostic.getLocation(), compiler_.getPreprocessor());
          !edits.empty())
        return passOwn(level, diagnostic.getLocation(), textOf(diagnostic), edits);
    pass(level, diagnostic);
    if (const StringRef fix = portableFixFor(diagnostic); isError && !fix.empty())
      passOwn(DiagnosticsEngine::Note, diagnostic.getLocation(), fix);
  }

  void release(FunctionDecl &pattern, SourceLocation use) {
    if (!pattern.hasAttr<AnnotateAttr>())
      return;
    llvm::erase_if(pattern.getAttrs(), [&](const Attr *attribute) {
      const auto *annotation = dyn_cast<AnnotateAttr>(attribute);
      StringRef text = annotation ? annotation->getAnnotation() : "";
      if (!text.consume_front(heldErrorPrefix))
        return false;
      engine_.Report(attribute->getLocation(), engine_.getCustomDiagID(DiagnosticsEngine::Error, "%0"))
          << text;
      if (use.isValid())
        engine_.Report(use, engine_.getCustomDiagID(DiagnosticsEngine::Note, "the template is used here"));
      return true;
    });
  }

  /// Reports the held errors of invalid templates. Clang passes over such a declaration, so a use of it could
  /// go unnoticed.
  void releaseInvalid() {
    for (FunctionDecl *pattern : patterns_)
      if (pattern->isInvalidDecl())
        release(*pattern, {});
  }

private:
  void passOwn(DiagnosticsEngine::Level level, SourceLocation place, StringRef text,
               const Edits &edits = {}) {
    DiagnosticStorage storage;
    storage.FixItHints.assign(edits.begin(), edits.end());
    pass(level, Diagnostic(&engine_, place, engine_.getCustomDiagID(level, "%0"), storage, text));
  }

  /// Drops the current error. The engine has counted it, and would otherwise generate no code.
  void forget() {
    silent_ = true;
    if (getNumErrors() == 0)
      engine_.Reset(/*soft=*/true);
  }

  bool waive(const Diagnostic &error) const {
    switch (error.getID()) {
    case diag::err_cuda_extern_shared: {
      // nvcc takes it for a definition.
      auto *variable = reinterpret_cast<NamedDecl *>(error.getRawArg(0));
      variable->addAttr(CUDASharedAttr::Create(variable->getASTContext()));
      variable->addAttr(SectionAttr::CreateImplicit(variable->getASTContext(), marks::definedShared));
      return true;
    }
    // nvcc also counts `const float` as a constant. LLVM folds such a size, and PTX can allocate any other.
    case diag::err_cuda_vla:
    // nvcc looks in dependent bases for a call with dependent arguments, and Clang goes on with what it
    // found.
    case diag::err_found_in_dependent_base:
      return true;
    // nvcc ignores __device__ and __constant__ on a parameter.
    case diag::err_cuda_nonstatic_constdev:
      return compiler_.getSema().getCurScope()->isFunctionPrototypeScope();
    default:
      return false;
    }
  }

  bool hold(const Diagnostic &error) {
    const Sema &sema = compiler_.getSema();
    FunctionDecl *function = sema.getCurFunctionDecl();
    if (error.getID() < diag::DIAG_START_SEMA || error.getID() >= diag::DIAG_START_ANALYSIS ||
        !sema.CodeSynthesisContexts.empty() || !function || !function->isDependentContext() ||
        !function->willHaveBody())
      return false;
    function->addAttr(AnnotateAttr::CreateImplicit(
        function->getASTContext(), heldErrorPrefix.str() + textOf(error), nullptr, 0, error.getLocation()));
    patterns_.push_back(function);
    return true;
  }

  static std::string textOf(const Diagnostic &diagnostic) {
    llvm::SmallString<128> text;
    diagnostic.FormatDiagnostic(text);
    return std::string(text);
  }

  std::vector<FunctionDecl *> patterns_;
  SourceLocation lastError_;
  /// Whether the last error was dropped or held, as its notes then are too.
  bool silent_ = false;
};

class InstantiationWatcher : public ASTConsumer, ASTMutationListener {
public:
  explicit InstantiationWatcher(ErrorFilter &errors) : errors_(errors) {}

private:
  ASTMutationListener *GetASTMutationListener() override { return this; }

  void InstantiationRequested(const ValueDecl *declaration) override {
    if (const auto *function = dyn_cast<FunctionDecl>(declaration))
      FunctionDefinitionInstantiated(function);
  }

  void FunctionDefinitionInstantiated(const FunctionDecl *function) override {
    if (FunctionDecl *pattern = function->getTemplateInstantiationPattern())
      errors_.release(*pattern, function->getPointOfInstantiation());
  }

  void HandleTranslationUnit(ASTContext &) override { errors_.releaseInvalid(); }

  ErrorFilter &errors_;
};

} // namespace

std::unique_ptr<ASTConsumer> filterErrors(CompilerInstance &compiler) {
  auto *errors = new ErrorFilter(compiler);
  compiler.getDiagnostics().setClient(errors);
  return std::make_unique<InstantiationWatcher>(*errors);
}

} // namespace hone::dialect
