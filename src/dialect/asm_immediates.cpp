#include "dialect/asm_immediates.h"

#include "dialect/instance_visitor.h"

#include <clang/Sema/EnterExpressionEvaluationContext.h>
#include <clang/Sema/Sema.h>
#include <llvm/Support/SaveAndRestore.h>

namespace hone::dialect {
namespace {

using namespace clang;

class AsmImmediates : public InstanceVisitor {
  void InitializeSema(Sema &sema) override { sema_ = &sema; }

  bool TraverseDecl(Decl *declaration) override {
    auto *function = dyn_cast_if_present<FunctionDecl>(declaration);
    const llvm::SaveAndRestore inside(function_, function ? function : function_);
    return InstanceVisitor::TraverseDecl(declaration);
  }

  bool VisitGCCAsmStmt(GCCAsmStmt *statement) override {
    for (unsigned index = 0; function_ && index < statement->getNumInputs(); ++index) {
      Expr *operand = statement->getInputExpr(index);
      if (!operand->getType()->isRecordType() || operand->isInstantiationDependent() ||
          statement->getInputConstraint(index) != "n")
        continue;
      const Sema::ContextRAII context(*sema_, function_);
      const EnterExpressionEvaluationContext constant(*sema_,
                                                      Sema::ExpressionEvaluationContext::ConstantEvaluated);
      if (const ExprResult integer = sema_->VerifyIntegerConstantExpression(operand, AllowFoldKind::No);
          integer.isUsable())
        statement->setInputExpr(index, integer.get());
    }
    return true;
  }

  Sema *sema_ = nullptr;
  FunctionDecl *function_ = nullptr;
};

} // namespace

std::unique_ptr<ASTConsumer> convertAsmImmediates() { return std::make_unique<AsmImmediates>(); }

} // namespace hone::dialect
