#include "dialect/hooks.h"

#include "dialect/asm_immediates.h"
#include "dialect/cast_alignment.h"
#include "dialect/declarations.h"
#include "dialect/dependent_bases.h"
#include "dialect/error_filter.h"
#include "dialect/extended_lambdas.h"
#include "dialect/fix_its.h"
#include "dialect/inline_ptx.h"
#include "dialect/marks.h"
#include "dialect/pragmas.h"
#include "dialect/sides.h"
#include "dialect/substitution.h"
#include "dialect/wide_shifts.h"
#include "dialect/wrong_side_calls.h"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/Basic/TargetInfo.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Sema.h>

namespace hone::dialect {
namespace {

using namespace clang;

/// Watches tokens on their way to the parser, and rewrites the strings of asm statements for Clang.
class InlinePtxRewriter {
public:
  explicit InlinePtxRewriter(Preprocessor &preprocessor) : preprocessor_(preprocessor) {}

  void operator()(const Token &token) {
    if (token.is(tok::kw_asm)) {
      part_ = Part::Text;
      depth_ = 0;
    } else if (part_ == Part::None) {
      return;
    } else if (token.is(tok::l_paren)) {
      ++depth_;
    } else if (token.is(tok::r_paren) && --depth_ <= 0) {
      part_ = Part::None;
    } else if (token.isOneOf(tok::colon, tok::coloncolon)) {
      part_ = Part::Operands;
    } else if (token.is(tok::string_literal) && depth_ == 1) {
      rewrite(const_cast<Token &>(token));
    }
  }

private:
  enum class Part { None, Text, Operands };

  void rewrite(Token &token) {
    const std::string written = preprocessor_.getSpelling(token);
    const std::string wanted = part_ == Part::Text  ? escapeRegisterNames(written)
                               : written == "\"C\"" ? '"' + std::string(stringConstraint) + '"'
                                                    : written;
    if (wanted == written)
      return;
    token.clearFlag(Token::NeedsCleaning);
    preprocessor_.CreateString(wanted, token, token.getLocation(), token.getLocation());
  }

  Preprocessor &preprocessor_;
  Part part_ = Part::None;
  int depth_ = 0;
};

/// Clang puts a copy of each constant host variable in the device's constant memory, which holds 64 KiB.
/// Here there is one only if device code uses it, and a large one goes to global memory as under nvcc.
/// So does a large `__device__ const` variable, which Clang treats alike.
class HostConstants : public ASTConsumer {
  bool HandleTopLevelDecl(DeclGroupRef group) override {
    for (Decl *declaration : group)
      visit(*declaration);
    return true;
  }

  static void visit(Decl &declaration) {
    if (isa<NamespaceDecl, LinkageSpecDecl>(declaration))
      for (Decl *member : cast<DeclContext>(declaration).noload_decls())
        visit(*member);
    auto *variable = dyn_cast<VarDecl>(&declaration);
    if (!variable || !variable->hasAttr<CUDAConstantAttr>() || isMarked<CUDAConstantAttr>(*variable) ||
        !variable->hasInit() || variable->isTemplated())
      return;
    ASTContext &context = variable->getASTContext();
    if (variable->isExternallyVisible() && !isMarked<CUDADeviceAttr>(*variable))
      variable->setImplicitlyInline();
    constexpr int64_t mostBytes = 16384;
    if (context.getTypeSizeInChars(variable->getType()).getQuantity() > mostBytes) {
      variable->dropAttr<CUDAConstantAttr>();
      if (!variable->hasAttr<CUDADeviceAttr>())
        variable->addAttr(CUDADeviceAttr::CreateImplicit(context));
    }
  }
};

/// Marks `operator new` if the program can load device code as it runs, which may then free its objects.
class CodeLoaders : public ASTConsumer, DynamicRecursiveASTVisitor {
  void HandleTranslationUnit(ASTContext &context) override {
    const TranslationUnitDecl *unit = context.getTranslationUnitDecl();
    if (llvm::all_of(unit->noload_decls(), [&](Decl *declaration) {
          return context.getSourceManager().isInSystemHeader(declaration->getLocation()) ||
                 TraverseDecl(declaration);
        }))
      return;
    for (NamedDecl *overload : unit->lookup(context.DeclarationNames.getCXXOperatorName(OO_New)))
      if (auto *function = dyn_cast<FunctionDecl>(overload); function && function->getDefinition())
        function->getDefinition()->addAttr(SectionAttr::CreateImplicit(context, marks::loadsCode));
  }

  /// Ends the traversal at a function that loads code.
  bool VisitDeclRefExpr(DeclRefExpr *reference) override {
    const IdentifierInfo *name = reference->getDecl()->getIdentifier();
    return !name || llvm::none_of(marks::codeLoaders,
                                  [&](StringRef start) { return name->getName().starts_with(start); });
  }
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

struct TargetAccess : TargetInfo {
  using TargetInfo::HasFloat128, TargetInfo::TLSSupported;
};

/// Types have the host's sizes on the device too. `long double` has its size from a flag, after which Clang
/// allows it only where __float128 is allowed. Of a va_list the device uses just the first pointer.
void useHostTypes(CompilerInstance &compiler) {
  compiler.getTarget().*&TargetAccess::HasFloat128 = true;
  ASTContext &context = compiler.getASTContext();
  context.getBuiltinVaListDecl()->setTypeSourceInfo(
      context.getTrivialTypeSourceInfo(context.getConstantArrayType(context.VoidPtrTy, llvm::APInt(64, 3),
                                                                    nullptr, ArraySizeModifier::Normal, 0)));
}

/// A header that asks `__has_feature(cxx_thread_local)` gets the host's answer on the device side too.
/// Clang's checks of device code go by the true one, which is back at the next macro or #endif.
class HostThreadLocals : public PPCallbacks {
public:
  explicit HostThreadLocals(TargetInfo &target) : isSupported_(target.*&TargetAccess::TLSSupported) {}

private:
  void MacroExpands(const Token &name, const MacroDefinition &, SourceRange, const MacroArgs *) override {
    const IdentifierInfo &macro = *name.getIdentifierInfo();
    isSupported_ = macro.isStr("__has_feature") || macro.isStr("__has_extension");
  }
  void Endif(SourceLocation, SourceLocation) override { isSupported_ = false; }

  bool &isSupported_;
};

} // namespace

std::unique_ptr<ASTConsumer> withHooks(CompilerInstance &compiler,
                                       std::unique_ptr<ASTConsumer> codeGenerator) {
  Preprocessor &preprocessor = compiler.getPreprocessor();
  addPragmaHandlers(preprocessor);
  compiler.getFrontendOpts().SkipFunctionBodies = true;

  std::function<void(const Token &)> mendOnToken;
  std::vector<std::unique_ptr<ASTConsumer>> consumers;
  consumers.push_back(filterErrors(compiler));
  consumers.push_back(mergeDeclaredSides(mendOnToken));
  consumers.push_back(defineWideShifts());
  consumers.push_back(handleExtendedLambdas());
  consumers.push_back(substituteForBothSides(compiler.getLangOpts()));
  consumers.push_back(permitWrongSideCalls(compiler));
  if (compiler.getLangOpts().CUDAIsDevice) {
    useHostTypes(compiler);
    preprocessor.addPPCallbacks(std::make_unique<HostThreadLocals>(compiler.getTarget()));
    consumers.push_back(convertAsmImmediates());
    if (compiler.getCodeGenOpts().OptimizationLevel > 0)
      consumers.push_back(trustCasts());
    consumers.push_back(refuseCallsThatBasesHide());
    consumers.push_back(std::make_unique<HostConstants>());
    consumers.push_back(std::make_unique<CodeLoaders>());
  } else {
    consumers.push_back(std::make_unique<DeviceBodySkipper>());
  }
  consumers.push_back(std::move(codeGenerator));
  preprocessor.setTokenWatcher(
      [&preprocessor, mendOnToken, rewrite = InlinePtxRewriter(preprocessor)](const Token &token) mutable {
        mendOnToken(token);
        hideFixIts(const_cast<Token &>(token), preprocessor);
        if (preprocessor.getLangOpts().CUDAIsDevice)
          rewrite(token);
      });
  return std::make_unique<MultiplexConsumer>(std::move(consumers));
}

} // namespace hone::dialect
