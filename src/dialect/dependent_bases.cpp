#include "dialect/dependent_bases.h"

#include "dialect/instance_visitor.h"

#include <clang/AST/ExprCXX.h>
#include <clang/Sema/Lookup.h>
#include <clang/Sema/Sema.h>

namespace hone::dialect {
namespace {

using namespace clang;

/// Stops at the name at a place in a template, if nothing of that name was in scope there.
struct UnknownName : DynamicRecursiveASTVisitor {
  SourceLocation place;

  bool VisitUnresolvedLookupExpr(UnresolvedLookupExpr *name) override {
    return name->getNameLoc() != place || name->getNumDecls() > 0;
  }
};

class HiddenCalls : public InstanceVisitor {
  bool VisitCallExpr(CallExpr *call) override {
    auto *method = dyn_cast_if_present<CXXMethodDecl>(function_);
    if (!method || !call->usesADL() || isa<CXXOperatorCallExpr>(call) || !call->getDirectCallee() ||
        !method->hasAttr<CUDADeviceAttr>() || method->getParent()->getNumBases() == 0)
      return true;
    FunctionDecl *pattern = method->getTemplateInstantiationPattern();
    UnknownName unknown;
    unknown.place = call->getCallee()->getExprLoc();
    if (pattern && hasMemberFor(*call, *method->getParent()) && !unknown.TraverseStmt(pattern->getBody())) {
      DiagnosticsEngine &engine = sema_->getDiagnostics();
      engine.Report(unknown.place,
                    engine.getCustomDiagID(DiagnosticsEngine::Error,
                                           "nvcc would call a base class's %0 here, and C++ calls %q0; write "
                                           "'this->' or the namespace before the name"))
          << call->getDirectCallee();
    }
    return true;
  }

  bool hasMemberFor(const CallExpr &call, CXXRecordDecl &record) const {
    LookupResult members(*sema_, call.getDirectCallee()->getDeclName(), call.getExprLoc(),
                         Sema::LookupMemberName);
    members.suppressDiagnostics();
    sema_->LookupQualifiedName(members, &record);
    return llvm::any_of(members, [&](const NamedDecl *member) {
      const FunctionDecl *function = member->getUnderlyingDecl()->getAsFunction();
      return function && function->getMinRequiredArguments() <= call.getNumArgs() &&
             call.getNumArgs() <= function->getNumParams();
    });
  }
};

} // namespace

std::unique_ptr<ASTConsumer> refuseCallsThatBasesHide() { return std::make_unique<HiddenCalls>(); }

} // namespace hone::dialect
