#include "dialect/hooks.h"

#include "dialect/inline_ptx.h"
#include "dialect/unused_templates.h"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Lex/Pragma.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Sema.h>

namespace hone::dialect {
namespace {

using namespace clang;

/// Watches tokens on their way to the parser, and escapes the register names in the text of asm statements.
class InlinePtxEscaper {
public:
  explicit InlinePtxEscaper(Preprocessor &preprocessor) : preprocessor_(preprocessor) {}

  void operator()(const Token &token) {
    if (token.is(tok::kw_asm))
      inAssembly_ = true;
    else if (inAssembly_ && token.is(tok::string_literal))
      escape(const_cast<Token &>(token));
    else if (!token.isOneOf(tok::kw_volatile, tok::l_paren))
      inAssembly_ = false;
  }

private:
  void escape(Token &token) {
    const std::string written = preprocessor_.getSpelling(token), escaped = escapeRegisterNames(written);
    if (escaped == written)
      return;
    token.clearFlag(Token::NeedsCleaning);
    preprocessor_.CreateString(escaped, token, token.getLocation(), token.getLocation());
  }

  Preprocessor &preprocessor_;
  bool inAssembly_ = false;
};

/// These only tune diagnostics that Clang does not have.
void acceptDiagnosticPragmas(Preprocessor &preprocessor) {
  for (const char *name : {"nv_diagnostic", "nv_diag_suppress", "nv_diag_default", "nv_diag_warning",
                           "nv_diag_once", "nv_exec_check_disable", "hd_warning_disable"})
    preprocessor.AddPragmaHandler(new EmptyPragmaHandler(name));
}

template <class Attribute> bool isMarked(const Decl &declaration) {
  const auto *attribute = declaration.getAttr<Attribute>();
  return attribute && !attribute->isImplicit();
}

bool runsOnlyOnDevice(const Decl &function) {
  return function.hasAttr<CUDAGlobalAttr>() ||
         (isMarked<CUDADeviceAttr>(function) && !function.hasAttr<CUDAHostAttr>());
}

/// Fills in __hone_closure_sides<T> of lambda_traits.h.
class ClosureSides : public ASTConsumer {
  void HandleTagDeclDefinition(TagDecl *tag) override {
    const auto *trait = dyn_cast<ClassTemplateSpecializationDecl>(tag);
    if (!trait || trait->getName() != "__hone_closure_sides")
      return;
    const CXXRecordDecl *closure = trait->getTemplateArgs()[0].getAsType()->getAsCXXRecordDecl();
    if (!closure || !isExtendedLambda(*closure))
      return;
    const bool deviceOnly = !isMarked<CUDAHostAttr>(*closure->getLambdaCallOperator());
    ASTContext &context = tag->getASTContext();
    auto *answer = trait->lookup(&context.Idents.get(deviceOnly ? "__device_only" : "__host_and_device"))
                       .find_first<EnumConstantDecl>();
    answer->setInitVal(context, ++answer->getInitVal());
  }

  static bool isExtendedLambda(const CXXRecordDecl &closure) {
    if (!closure.isLambda() || !isMarked<CUDADeviceAttr>(*closure.getLambdaCallOperator()))
      return false;
    for (const DeclContext *scope = closure.getParent(); scope; scope = scope->getParent())
      if (const auto *function = dyn_cast<FunctionDecl>(scope); function && runsOnlyOnDevice(*function))
        return false;
    return true;
  }
};

/// nvcc lets a __host__ __device__ template or inline function name a host function, and objects only if the
/// call survives optimisation. So Clang's pending errors are dropped, and ptxas reports what is left.
class WrongSideCalls : public ASTConsumer {
public:
  explicit WrongSideCalls(CompilerInstance &compiler) : compiler_(compiler) {}

private:
  bool HandleTopLevelDecl(DeclGroupRef) override {
    auto &pending = compiler_.getSema().DeviceDeferredDiags;
    for (auto entry = pending.begin(); entry != pending.end(); ++entry) {
      auto &diagnostics = entry->second;
      for (auto at = diagnostics.begin(); at != diagnostics.end();)
        at = isWrongSideCall(*at) ? diagnostics.erase(at, skipNotes(at + 1, diagnostics.end())) : at + 1;
      if (diagnostics.empty())
        pending.erase(entry);
    }
    return true;
  }

  static bool isWrongSideCall(const PartialDiagnosticAt &diagnostic) {
    // The arguments are the callee's side and then 0 for a function, 1 for a variable.
    const PartialDiagnostic &details = diagnostic.second;
    return details.getDiagID() == diag::err_ref_bad_target && details.getStorage()->DiagArgumentsVal[1] == 0;
  }

  template <class Iterator> static Iterator skipNotes(Iterator at, Iterator end) {
    return at != end && at->second.getDiagID() == diag::note_previous_decl ? at + 1 : at;
  }

  CompilerInstance &compiler_;
};

/// The host side does not parse the bodies of kernels and free device functions. They have been checked on
/// the device side, may use what exists only there, and are most of the work in a file that uses CUB.
class DeviceBodySkipper : public ASTConsumer {
  bool shouldSkipFunctionBody(Decl *declaration) override {
    FunctionDecl *function = declaration->getAsFunction();
    if (!function || isa<CXXMethodDecl>(function) || !runsOnlyOnDevice(*function))
      return false;
    if (function->hasAttr<CUDAGlobalAttr>())
      kernels_.push_back(function);
    return true;
  }

  /// A kernel needs some body, in whose place Clang emits the stub that launches it.
  bool HandleTopLevelDecl(DeclGroupRef) override {
    for (FunctionDecl *function : std::exchange(kernels_, {})) {
      function->setHasSkippedBody(false);
      function->setWillHaveBody(false);
      function->setBody(CompoundStmt::Create(function->getASTContext(), {}, {}, function->getLocation(),
                                             function->getLocation()));
    }
    return true;
  }

  std::vector<FunctionDecl *> kernels_;
};

} // namespace

std::unique_ptr<ASTConsumer> withHooks(CompilerInstance &compiler,
                                       std::unique_ptr<ASTConsumer> codeGenerator) {
  Preprocessor &preprocessor = compiler.getPreprocessor();
  acceptDiagnosticPragmas(preprocessor);

  std::vector<std::unique_ptr<ASTConsumer>> consumers;
  consumers.push_back(holdErrorsInTemplates(compiler));
  consumers.push_back(std::make_unique<ClosureSides>());
  if (compiler.getLangOpts().CUDAIsDevice) {
    preprocessor.setTokenWatcher(InlinePtxEscaper(preprocessor));
    consumers.push_back(std::make_unique<WrongSideCalls>(compiler));
  } else {
    compiler.getFrontendOpts().SkipFunctionBodies = true;
    consumers.push_back(std::make_unique<DeviceBodySkipper>());
  }
  consumers.push_back(std::move(codeGenerator));
  return std::make_unique<MultiplexConsumer>(std::move(consumers));
}

} // namespace hone::dialect
