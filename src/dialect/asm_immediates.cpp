#include "dialect/asm_immediates.h"

#include "dialect/instance_visitor.h"

#include <clang/Sema/EnterExpressionEvaluationContext.h>
#include <clang/Sema/Sema.h>

namespace hone::dialect {
namespace {

using namespace clang;

class AsmImmediates : public InstanceVisitor {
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
};

} // namespace

std::unique_ptr<ASTConsumer> convertAsmImmediates() { return std::make_unique<AsmImmediates>(); }

} // namespace hone::dialect
