#include "dialect/constexpr_device_functions.h"

#include "dialect/sides.h"

#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>
#include <llvm/ADT/SetVector.h>

namespace hone::dialect {
namespace {

using namespace clang;

/// Finds out whether code can run on the host. A traversal stops at the first thing that only the device has.
class PortableCode : public DynamicRecursiveASTVisitor {
public:
  bool canRunOnHost(FunctionDecl &function) {
    if (!runsOnlyOnDevice(function) || !functions.insert(&function))
      return true;
    FunctionDecl *definition = function.getDefinition();
    return function.isConstexpr() && definition && definition->getBody() && TraverseDecl(definition);
  }

  llvm::SmallSetVector<FunctionDecl *, 4> functions;

private:
  bool canUse(ValueDecl *declaration) {
    if (auto *function = dyn_cast<FunctionDecl>(declaration))
      return canRunOnHost(*function);
    return !isMarked<CUDADeviceAttr>(*declaration) && !isMarked<CUDAConstantAttr>(*declaration) &&
           !isMarked<CUDASharedAttr>(*declaration);
  }

  bool VisitDeclRefExpr(DeclRefExpr *use) override { return use->isNonOdrUse() || canUse(use->getDecl()); }
  bool VisitMemberExpr(MemberExpr *use) override { return canUse(use->getMemberDecl()); }
  bool VisitCXXConstructExpr(CXXConstructExpr *use) override { return canUse(use->getConstructor()); }
  bool VisitAsmStmt(AsmStmt *) override { return false; }
};

} // namespace

bool shareWithHost(FunctionDecl &function) {
  PortableCode code;
  code.ShouldVisitTemplateInstantiations = code.ShouldVisitImplicitCode = true;
  if (!code.canRunOnHost(function))
    return false;
  for (FunctionDecl *shared : code.functions)
    for (FunctionDecl *declaration : shared->redecls())
      declaration->addAttr(CUDAHostAttr::CreateImplicit(function.getASTContext()));
  return true;
}

} // namespace hone::dialect
