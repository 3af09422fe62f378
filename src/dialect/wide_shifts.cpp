#include "dialect/wide_shifts.h"

#include "dialect/instance_visitor.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>

namespace hone::dialect {
namespace {

using namespace clang;

class WideShifts : public InstanceVisitor {
  void Initialize(ASTContext &context) override { context_ = &context; }

  /// `x << 32` becomes `x << 1 << 31`.
  bool VisitBinaryOperator(BinaryOperator *shift) override {
    Expr::EvalResult amount;
    if (!shift->isShiftOp() || shift->isInstantiationDependent() || !shift->getType()->isIntegerType() ||
        !shift->getRHS()->EvaluateAsInt(amount, *context_))
      return true;
    const unsigned width = context_->getIntWidth(shift->getType());
    if (amount.Val.getInt().getLimitedValue() < width)
      return true;
    const auto literal = [&](unsigned value) {
      return IntegerLiteral::Create(*context_, llvm::APInt(32, value), context_->IntTy, shift->getExprLoc());
    };
    shift->setLHS(BinaryOperator::Create(*context_, shift->getLHS(), literal(1), shift->getOpcode(),
                                         shift->getType(), VK_PRValue, OK_Ordinary, shift->getExprLoc(), {}));
    shift->setRHS(literal(width - 1));
    hasRewritten_ = true;
    return true;
  }

  /// Clang has already computed a constant's value, with the amount cut to the width less 1.
  bool TraverseVarDecl(VarDecl *variable) override {
    DynamicRecursiveASTVisitor::TraverseVarDecl(variable);
    if (EvaluatedStmt *value = variable->getEvaluatedStmt();
        hasRewritten_ && value && variable->getType()->isArithmeticType())
      value->WasEvaluated = false;
    return true;
  }

  ASTContext *context_ = nullptr;
  bool hasRewritten_ = false;
};

} // namespace

std::unique_ptr<ASTConsumer> defineWideShifts() { return std::make_unique<WideShifts>(); }

} // namespace hone::dialect
