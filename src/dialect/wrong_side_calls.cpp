#include "dialect/wrong_side_calls.h"

#include "dialect/constexpr_device_functions.h"
#include "dialect/marks.h"
#include "dialect/sides.h"

#include <clang/AST/ASTLambda.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Lex/Pragma.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/SemaConsumer.h>
#include <clang/Sema/TemplateInstCallback.h>

namespace hone::dialect {
namespace {

using namespace clang;

/// Has a function pass for inline while its body is read, and an explicit instantiation for an implicit one.
/// Clang defers its error only in a function that it need not emit.
class ErrorDeferrer : public TemplateInstantiationCallback {
public:
  void defer(FunctionDecl &function) {
    if (!function.hasAttr<CUDAHostAttr>() || !function.hasAttr<CUDADeviceAttr>())
      return;
    if (function.getTemplateSpecializationKind() == TSK_ExplicitInstantiationDefinition) {
      setKind(function, TSK_ImplicitInstantiation);
      instantiations_.insert(&function);
    } else if (!function.isTemplateInstantiation() && !function.isTemplated() && !function.isInlined()) {
      function.setImplicitlyInline();
      functions_.push_back(&function);
    }
  }

  /// Restores the functions of `group`, which the code generator is about to see.
  void restore(DeclGroupRef group) {
    for (Decl *declaration : group)
      if (auto *function = dyn_cast<FunctionDecl>(declaration);
          function && function->isTemplateInstantiation())
        return restore(*function);
    // Without relocatable code, one that no kernel calls need not be compiled for the device.
    for (FunctionDecl *function : std::exchange(functions_, {}))
      if (const LangOptions &language = function->getLangOpts();
          language.GPURelocatableDeviceCode || !language.CUDAIsDevice)
        for (FunctionDecl *declaration : function->redecls())
          declaration->setImplicitlyInline(declaration->isInlineSpecified());
  }

private:
  using Step = Sema::CodeSynthesisContext;

  void initialize(const Sema &) override {}
  void finalize(const Sema &) override {}

  void atTemplateBegin(const Sema &, const Step &step) override {
    if (FunctionDecl *function = instantiatedBy(step); function && function->isTemplateInstantiation())
      defer(*function);
  }

  void atTemplateEnd(const Sema &, const Step &step) override {
    if (FunctionDecl *function = instantiatedBy(step))
      restore(*function);
  }

  static FunctionDecl *instantiatedBy(const Step &step) {
    return step.Kind == Step::TemplateInstantiation ? dyn_cast_if_present<FunctionDecl>(step.Entity)
                                                    : nullptr;
  }

  void restore(FunctionDecl &function) {
    if (instantiations_.erase(&function))
      setKind(function, TSK_ExplicitInstantiationDefinition);
  }

  static void setKind(FunctionDecl &function, TemplateSpecializationKind kind) {
    if (MemberSpecializationInfo *member = function.getMemberSpecializationInfo())
      member->setTemplateSpecializationKind(kind);
    else
      function.getTemplateSpecializationInfo()->setTemplateSpecializationKind(kind);
  }

  SmallVector<FunctionDecl *> functions_;
  llvm::SmallPtrSet<FunctionDecl *, 4> instantiations_;
};

/// Notes where a pragma turns the warning off for the next function.
class ExemptionPragma : public PragmaHandler {
public:
  ExemptionPragma(StringRef name, std::shared_ptr<std::set<SourceLocation>> places)
      : PragmaHandler(name), places_(std::move(places)) {}

private:
  void HandlePragma(Preprocessor &preprocessor, PragmaIntroducer introducer, Token &) override {
    places_->insert(preprocessor.getSourceManager().getExpansionLoc(introducer.Loc));
  }

  std::shared_ptr<std::set<SourceLocation>> places_;
};

/// The function whose sides nvcc gives to `function`. For a lambda that names none, it is the one around it.
const FunctionDecl *sourceOfSides(const FunctionDecl *function) {
  if (!isLambdaCallOperator(function) || isMarked<CUDADeviceAttr>(*function))
    return function;
  const auto *outer = dyn_cast<FunctionDecl>(function->getParent()->getParent());
  return outer ? sourceOfSides(outer) : function;
}

class WrongSideCalls : public SemaConsumer {
public:
  explicit WrongSideCalls(CompilerInstance &compiler)
      : compiler_(compiler), isDeviceSide_(compiler.getLangOpts().CUDAIsDevice) {
    for (const char *name : {"nv_exec_check_disable", "hd_warning_disable"})
      compiler.getPreprocessor().AddPragmaHandler(new ExemptionPragma(name, exemptions_));
  }

private:
  void InitializeSema(Sema &sema) override {
    if (!deferrer_)
      sema.TemplateInstCallbacks.emplace_back(deferrer_ = new ErrorDeferrer);
  }

  bool shouldSkipFunctionBody(Decl *declaration) override {
    if (FunctionDecl *function = declaration->getAsFunction(); function && isDeviceSide_)
      deferrer_->defer(*function);
    return !isDeviceSide_;
  }

  bool HandleTopLevelDecl(DeclGroupRef group) override {
    deferrer_->restore(group);
    auto &pending = compiler_.getSema().DeviceDeferredDiags;
    for (auto entry = pending.begin(); entry != pending.end(); ++entry) {
      auto &[caller, diagnostics] = *entry;
      for (auto at = diagnostics.begin(); at != diagnostics.end();) {
        if (!permit(*caller, *at)) {
          ++at;
        } else if (isDeviceSide_ && deservesWarning(*sourceOfSides(caller), *at)) {
          at->second = warningFor(at->second);
          ++at;
        } else {
          at = diagnostics.erase(at, std::find_if_not(at + 1, diagnostics.end(), isNote));
        }
      }
      if (diagnostics.empty())
        pending.erase(entry);
    }
    return true;
  }

  void HandleTranslationUnit(ASTContext &context) override {
    llvm::erase_if(deviceOnly_, [](FunctionDecl *callee) { return shareWithHost(*callee); });
    for (FunctionDecl *callee : deviceOnly_) {
      if (!callee->hasAttr<SectionAttr>())
        callee->addAttr(SectionAttr::CreateImplicit(context, marks::deviceOnly));
      // Clang would compile for the host a member that is defined in its class.
      if (FunctionDecl *definition = callee->getDefinition())
        definition->setBody(
            CompoundStmt::Create(context, {}, {}, callee->getLocation(), callee->getLocation()));
    }
  }

  static bool isNote(const PartialDiagnosticAt &diagnostic) {
    return llvm::is_contained({diag::note_previous_decl, diag::note_cuda_host_var},
                              diagnostic.second.getDiagID());
  }

  /// The function or variable of the other side that an error is about; null for any other error.
  static NamedDecl *subjectOf(const PartialDiagnostic &error) {
    return error.getDiagID() == diag::err_ref_bad_target
               ? reinterpret_cast<NamedDecl *>(error.getStorage()->DiagArgumentsVal[2])
               : nullptr;
  }

  bool permit(const FunctionDecl &caller, const PartialDiagnosticAt &pending) {
    const auto &[place, error] = pending;
    if (isDeviceSide_ && runsOnlyOnDevice(*sourceOfSides(&caller)))
      return false;
    const bool isForDevice = isMarked<CUDADeviceAttr>(caller);
    if (error.getDiagID() == diag::err_cuda_device_exceptions)
      return !isForDevice;
    NamedDecl *subject = subjectOf(error);
    if (!subject)
      return false;
    if (isDeviceSide_)
      return isa<FunctionDecl>(subject) || !isForDevice || caller.isTemplateInstantiation();
    if (!caller.isTemplateInstantiation() ||
        !(isa<CXXMethodDecl>(subject) || isFoundLate(*subject, caller, place)))
      return false;
    deviceOnly_.push_back(cast<FunctionDecl>(subject));
    return true;
  }

  /// Whether a template's arguments chose the function that it calls at `place`. nvcc refuses a call that it
  /// can resolve without them. A C function may have a namesake on the host, which must not be replaced.
  bool isFoundLate(const NamedDecl &subject, const FunctionDecl &caller, SourceLocation place) const {
    const auto *callee = dyn_cast<FunctionDecl>(&subject);
    const auto &pending = compiler_.getSema().DeviceDeferredDiags;
    const auto inPattern = pending.find(caller.getTemplateInstantiationPattern());
    return callee && !callee->isExternC() && callee->getBuiltinID() == 0 &&
           (inPattern == pending.end() ||
            !llvm::is_contained(llvm::make_first_range(inPattern->second), place));
  }

  bool deservesWarning(const FunctionDecl &caller, const PartialDiagnosticAt &error) const {
    const FunctionDecl *pattern = caller.getTemplateInstantiationPattern();
    return subjectOf(error.second) && isMarked<CUDADeviceAttr>(caller) &&
           !compiler_.getSourceManager().isInSystemHeader(error.first) &&
           llvm::none_of((pattern ? *pattern : caller).redecls(),
                         [&](const FunctionDecl *declaration) { return isExempt(*declaration); });
  }

  /// Whether the last pragma before a declaration belongs to it, with no other declaration between them.
  bool isExempt(const FunctionDecl &function) const {
    const SourceManager &sources = compiler_.getSourceManager();
    const SourceLocation start = sources.getExpansionLoc(function.getOuterLocStart()),
                         name = sources.getExpansionLoc(function.getLocation());
    const auto next = exemptions_->upper_bound(name);
    if (next == exemptions_->begin())
      return false;
    const SourceLocation pragma = *std::prev(next);
    if (!sources.isWrittenInSameFile(pragma, start))
      return false;
    for (std::optional<Token> token = Lexer::findNextToken(pragma, sources, compiler_.getLangOpts());
         token && token->getLocation() < start;
         token = Lexer::findNextToken(token->getLocation(), sources, compiler_.getLangOpts()))
      if (token->isOneOf(tok::semi, tok::r_brace, tok::eof))
        return false;
    return true;
  }

  /// Clang's one warning of free text, for the sake of the options and pragmas that act on its group.
  PartialDiagnostic warningFor(const PartialDiagnostic &error) const {
    const NamedDecl &subject = *subjectOf(error);
    return compiler_.getSema().PDiag(diag::warn_diagnose_if_succeeded)
           << "a __host__ __device__ function uses the host " +
                  std::string(isa<FunctionDecl>(subject) ? "function '" : "variable '") +
                  subject.getQualifiedNameAsString() + "'; a kernel that gets here may fail";
  }

  CompilerInstance &compiler_;
  const bool isDeviceSide_;
  /// Sema owns it.
  ErrorDeferrer *deferrer_ = nullptr;
  std::shared_ptr<std::set<SourceLocation>> exemptions_ = std::make_shared<std::set<SourceLocation>>();
  std::vector<FunctionDecl *> deviceOnly_;
};

} // namespace

std::unique_ptr<ASTConsumer> permitWrongSideCalls(CompilerInstance &compiler) {
  return std::make_unique<WrongSideCalls>(compiler);
}

} // namespace hone::dialect
