#include "driver/optional_warnings.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>

namespace hone::driver {
namespace {

using namespace clang;

class Checker : public ASTConsumer, DynamicRecursiveASTVisitor {
public:
  explicit Checker(const Options &options)
      : wanted_(options.optionalWarnings),
        allAreErrors_(llvm::is_contained(options.languageFlags, "-Werror")) {}

private:
  void Initialize(ASTContext &context) override { context_ = &context; }

  void HandleTranslationUnit(ASTContext &context) override {
    for (Decl *declaration : context.getTranslationUnitDecl()->noload_decls())
      if (!context.getSourceManager().isInSystemHeader(declaration->getLocation()))
        TraverseDecl(declaration);
  }

  bool VisitCUDAKernelCallExpr(CUDAKernelCallExpr *launch) override {
    constexpr unsigned streamPosition = 3;
    const CallExpr &configuration = *launch->getConfig();
    if (configuration.getNumArgs() <= streamPosition ||
        configuration.getArg(streamPosition)->isDefaultArgument())
      report("default-stream-launch", launch->getBeginLoc(), "the launch names no stream");
    return true;
  }

  bool VisitFunctionDecl(FunctionDecl *function) override {
    if (function->hasAttr<CUDAGlobalAttr>() && function->isThisDeclarationADefinition() &&
        !function->hasAttr<CUDALaunchBoundsAttr>())
      report("missing-launch-bounds", function->getLocation(), "the kernel has no __launch_bounds__");
    return true;
  }

  bool VisitLambdaExpr(LambdaExpr *lambda) override {
    const auto *mark = lambda->getCallOperator()->getAttr<CUDADeviceAttr>();
    const auto *scope = dyn_cast<FunctionDecl>(lambda->getLambdaClass()->getParent());
    if (!mark || mark->isImplicit() || !scope ||
        (scope->hasAttr<CUDADeviceAttr>() && !scope->hasAttr<CUDAHostAttr>()))
      return true;
    for (const LambdaCapture &capture : lambda->implicit_captures())
      if (capture.capturesThis())
        report("ext-lambda-captures-this", capture.getLocation(),
               "the extended lambda implicitly captures 'this'");
    return true;
  }

  void report(const char *kind, SourceLocation location, const char *text) const {
    const auto entry = wanted_.find(kind);
    if (entry == wanted_.end())
      return;
    DiagnosticsEngine &engine = context_->getDiagnostics();
    const bool isError = entry->second || allAreErrors_;
    engine.Report(location, engine.getCustomDiagID(
                                isError ? DiagnosticsEngine::Error : DiagnosticsEngine::Warning, "%0 [-W%1]"))
        << text << kind;
  }

  OptionalWarnings wanted_;
  bool allAreErrors_;
  ASTContext *context_ = nullptr;
};

} // namespace

std::unique_ptr<ASTConsumer> checkOptionalWarnings(const Options &options) {
  return std::make_unique<Checker>(options);
}

} // namespace hone::driver
