#include "dialect/cast_alignment.h"

#include "dialect/instance_visitor.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/Expr.h>

namespace hone::dialect {
namespace {

using namespace clang;

/// nvcc may keep such a variable in registers, where a cast that is not aligned works too.
bool isOnStack(const Expr *place) {
  place = place->IgnoreParenCasts();
  if (const auto *address = dyn_cast<UnaryOperator>(place); address && address->getOpcode() == UO_AddrOf)
    return isOnStack(address->getSubExpr());
  if (const auto *element = dyn_cast<ArraySubscriptExpr>(place))
    return isOnStack(element->getBase());
  if (const auto *member = dyn_cast<MemberExpr>(place))
    return !member->getType()->isPointerType() && isOnStack(member->getBase());
  if (const auto *sum = dyn_cast<BinaryOperator>(place))
    return isOnStack(sum->getLHS()) || isOnStack(sum->getRHS());
  const auto *name = dyn_cast<DeclRefExpr>(place);
  const auto *variable = name ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
  return variable && variable->hasLocalStorage() && !variable->hasAttr<CUDASharedAttr>() &&
         (variable->getType()->isArrayType() || variable->getType()->isRecordType());
}

class Casts : public InstanceVisitor {
  void Initialize(ASTContext &context) override { context_ = &context; }

  /// Clang does not look through a unary plus for a declaration.
  bool VisitExplicitCastExpr(ExplicitCastExpr *cast) override {
    if (cast->isInstantiationDependent() || isOnStack(cast->getSubExpr()))
      return true;
    Expr *source = cast->getSubExpr();
    const auto *unary = dyn_cast<UnaryOperator>(source);
    if (cast->getCastKind() == CK_BitCast && cast->getType()->isPointerType() &&
        source->getType()->isPointerType() && !(unary && unary->getOpcode() == UO_Plus)) {
      cast->setSubExpr(apply(UO_Plus, source, source->getType()));
    } else if (cast->getCastKind() == CK_LValueBitCast && source->isLValue() &&
               source->isOrdinaryOrBitFieldObject() && !source->refersToBitField()) {
      const QualType pointer = context_->getPointerType(cast->getType());
      Expr *address = ImplicitCastExpr::Create(
          *context_, pointer, CK_BitCast,
          apply(UO_AddrOf, source, context_->getPointerType(source->getType())), nullptr, VK_PRValue, {});
      cast->setSubExpr(apply(UO_Deref, apply(UO_Plus, address, pointer), cast->getType()));
      cast->setCastKind(CK_NoOp);
    }
    return true;
  }

  Expr *apply(UnaryOperatorKind kind, Expr *operand, QualType type) const {
    return UnaryOperator::Create(*context_, operand, kind, type, kind == UO_Deref ? VK_LValue : VK_PRValue,
                                 OK_Ordinary, operand->getBeginLoc(), /*CanOverflow=*/false, {});
  }

  ASTContext *context_ = nullptr;
};

} // namespace

std::unique_ptr<ASTConsumer> trustCasts() { return std::make_unique<Casts>(); }

} // namespace hone::dialect
