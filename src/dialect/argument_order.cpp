// Before:  object().f(a(), b())
// After:   a PseudoObjectExpr that binds x = object(), z = b() and y = a(), and whose result is x.f(y, z)
#include "dialect/gcc_order_steps.h"

#include "dialect/marks.h"

#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/Builtins.h>

namespace hone::dialect {
namespace {

using namespace clang;

/// Whether the expression has no effect, and the same value whenever it is evaluated.
bool isFixed(const Expr *expression) {
  expression = expression->IgnoreParens();
  if (const auto *conversion = dyn_cast<CastExpr>(expression))
    return conversion->getCastKind() != CK_LValueToRValue && isFixed(conversion->getSubExpr());
  return isa<DeclRefExpr, CXXThisExpr, IntegerLiteral, FloatingLiteral, CharacterLiteral, StringLiteral,
             CXXBoolLiteralExpr, CXXNullPtrLiteralExpr, GNUNullExpr>(expression);
}

/// The operand of `++`, `--` or an assignment; null for anything else.
const Expr *targetOf(const Stmt *statement) {
  if (const auto *step = dyn_cast<UnaryOperator>(statement); step && step->isIncrementDecrementOp())
    return step->getSubExpr();
  const auto *assignment = dyn_cast<BinaryOperator>(statement);
  return assignment && assignment->isAssignmentOp() ? assignment->getLHS() : nullptr;
}

/// The local variable that `x`, `++x` or `x = y` stands for.
const VarDecl *localNamedBy(const Expr *place) {
  place = place->IgnoreParens();
  if (const Expr *target = targetOf(place))
    return localNamedBy(target);
  const auto *name = dyn_cast<DeclRefExpr>(place);
  const auto *variable = name ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
  return variable && variable->hasLocalStorage() && !variable->getType()->isReferenceType() ? variable
                                                                                            : nullptr;
}

bool assigns(const Stmt *statement, const VarDecl *variable) {
  if (!statement)
    return false;
  const Expr *target = targetOf(statement);
  return (target && localNamedBy(target) == variable) ||
         llvm::any_of(statement->children(), [&](const Stmt *part) { return assigns(part, variable); });
}

/// The arguments of a call, unless the language fixes their order or Clang evaluates them in its own way.
MutableArrayRef<Expr *> unorderedArguments(Expr &expression, const ASTContext &context) {
  if (auto *construction = dyn_cast<CXXConstructExpr>(&expression)) {
    if (construction->isListInitialization() || construction->getType()->isArrayType())
      return {};
    return {construction->getArgs(), construction->getNumArgs()};
  }
  auto *call = dyn_cast<CallExpr>(&expression);
  if (!call)
    return {};
  if (const unsigned builtin = call->getBuiltinCallee();
      builtin && !context.BuiltinInfo.isPredefinedLibFunction(builtin))
    return {};
  if (const auto *operation = dyn_cast<CXXOperatorCallExpr>(call);
      operation &&
      (operation->isAssignmentOp() || llvm::is_contained({OO_LessLess, OO_GreaterGreater, OO_AmpAmp,
                                                          OO_PipePipe, OO_Comma, OO_ArrowStar, OO_Subscript},
                                                         operation->getOperator())))
    return {};
  return {call->getArgs(), call->getNumArgs()};
}

/// Whether g++ swaps the operands so that the plain variable comes second, as in `total + next()`.
bool readsVariableLast(const BinaryOperator &operation, const ASTContext &context) {
  if (!llvm::is_contained({BO_Add, BO_Mul}, operation.getOpcode()) && !operation.isBitwiseOp() &&
      !operation.isRelationalOp() && !operation.isEqualityOp())
    return false;
  const auto *load = dyn_cast<ImplicitCastExpr>(operation.getLHS()->IgnoreParens());
  const auto *name = load && load->getCastKind() == CK_LValueToRValue
                         ? dyn_cast<DeclRefExpr>(load->getSubExpr()->IgnoreParens())
                         : nullptr;
  return name && name->getDecl()->getType()->isArithmeticType() &&
         !name->refersToEnclosingVariableOrCapture() && operation.getType()->isArithmeticType() &&
         operation.getRHS()->HasSideEffects(context);
}

/// The argument without the trap that Clang puts before an object such as a std::string that goes to `...`.
/// g++ passes it like any other.
Expr *withoutTrap(Expr *argument) {
  const auto *comma = dyn_cast<BinaryOperator>(argument);
  const auto *trap = comma && comma->isCommaOp() ? dyn_cast<CallExpr>(comma->getLHS()) : nullptr;
  return trap && trap->getBuiltinCallee() == Builtin::BI__builtin_trap &&
                 trap->getBeginLoc() == comma->getRHS()->getBeginLoc()
             ? comma->getRHS()
             : argument;
}

/// Moves the operands of one call into bindings, which are evaluated in the order in which they are made.
class Bindings {
public:
  Bindings(ASTContext &context, Expr &call) : context_(context), call_(call) {}

  /// Binds the object, a computed callee and a launch's configuration, which come before the arguments.
  void bindCallee(CallExpr &call) {
    if (Expr *callee = call.getCallee()->IgnoreParens(); isa<CXXMemberCallExpr>(call)) {
      for (Stmt *&part : callee->children())
        part = bind(cast<Expr>(part));
    } else if (!call.getDirectCallee() || callee->HasSideEffects(context_)) {
      call.setCallee(bind(callee));
    }
    if (isa<CUDAKernelCallExpr>(call)) {
      Stmt *&configuration = *std::next(call.child_begin());
      configuration = bind(cast<Expr>(configuration));
    }
  }

  /// Binds one argument. g++ copies a plain structure, or a variable in a register, only once all arguments
  /// are evaluated.
  void bindArgument(Expr *&argument, ArrayRef<Expr *> all) {
    if (auto *copy = dyn_cast<CXXConstructExpr>(argument); copy && copy->getNumArgs() == 1 &&
                                                           copy->getConstructor()->isTrivial() &&
                                                           copy->getArg(0)->isGLValue())
      return copy->setArg(0, bind(copy->getArg(0)));
    if (auto *load = dyn_cast<ImplicitCastExpr>(argument); load && load->getCastKind() == CK_LValueToRValue)
      if (const VarDecl *variable = localNamedBy(load->getSubExpr());
          variable && llvm::any_of(all, [&](const Expr *other) { return assigns(other, variable); }))
        return load->setSubExpr(bind(load->getSubExpr()));
    argument = bind(argument);
  }

  Expr *finish() {
    steps_.push_back(&call_);
    return PseudoObjectExpr::Create(context_, &call_, steps_, steps_.size() - 1);
  }

  Expr *bind(Expr *value) {
    if (isFixed(value))
      return value;
    const QualType type = value->getType();
    const SourceLocation place = value->getExprLoc();
    const CXXRecordDecl *record = value->isPRValue() ? type->getAsCXXRecordDecl() : nullptr;
    if (record) {
      // Clang binds an object by its address, which it can give to braces whatever is inside them.
      value = new (context_) InitListExpr(context_, place, value, place);
      value->setType(type);
    }
    steps_.push_back(new (context_) OpaqueValueExpr(place, type, value->getValueKind(), OK_Ordinary, value));
    return record && !record->canPassInRegisters() ? inPlace(steps_.back()) : steps_.back();
  }

private:
  /// `*__hone_in_place(&object)`. Clang copies the bytes of a bound object, which one like a std::string does
  /// not survive, so this marks the copy for passObjectsInPlace to remove.
  Expr *inPlace(Expr *object) const {
    const auto convert = [&](Expr *operand, QualType to, CastKind kind) {
      return ImplicitCastExpr::Create(context_, to, kind, operand, nullptr, VK_PRValue, {});
    };
    const auto apply = [&](UnaryOperatorKind kind, Expr *operand, QualType result) {
      return UnaryOperator::Create(context_, operand, kind, result, kind == UO_Deref ? VK_LValue : VK_PRValue,
                                   OK_Ordinary, object->getExprLoc(), /*CanOverflow=*/false, {});
    };
    auto *mark = context_.getTranslationUnitDecl()
                     ->lookup(&context_.Idents.get(marks::inPlace))
                     .find_first<FunctionDecl>();
    Expr *name = new (context_) DeclRefExpr(context_, mark, /*RefersToEnclosingVariableOrCapture=*/false,
                                            mark->getType(), VK_LValue, object->getExprLoc());
    const QualType type = object->getType(), pointer = context_.getPointerType(type);
    Expr *call = CallExpr::Create(
        context_, convert(name, context_.getPointerType(mark->getType()), CK_FunctionToPointerDecay),
        convert(apply(UO_AddrOf, object, pointer), context_.VoidPtrTy, CK_BitCast), context_.VoidPtrTy,
        VK_PRValue, object->getExprLoc(), {});
    return convert(apply(UO_Deref, convert(call, pointer, CK_BitCast), type), type, CK_LValueToRValue);
  }

  ASTContext &context_;
  Expr &call_;
  SmallVector<Expr *> steps_;
};

class Reorderer {
public:
  explicit Reorderer(ASTContext &context) : context_(context) {}

  void visit(Decl &declaration) {
    if (auto *function = dyn_cast<FunctionDecl>(&declaration))
      visitFunction(*function);
    else if (auto &variable = cast<VarDecl>(declaration); variable.hasInit())
      visitSlot(*variable.getInitAddress());
  }

private:
  void visitFunction(FunctionDecl &function) {
    if (!function.doesThisDeclarationHaveABody())
      return;
    if (auto *constructor = dyn_cast<CXXConstructorDecl>(&function))
      for (CXXCtorInitializer *initializer : constructor->inits())
        if (Expr *result = visited(initializer->getInit()); result != initializer->getInit())
          *initializer = withValue(*initializer, result);
    Stmt *body = function.getBody();
    visitSlot(body);
  }

  CXXCtorInitializer withValue(const CXXCtorInitializer &old, Expr *value) const {
    const SourceLocation place = old.getSourceLocation();
    if (old.isBaseInitializer())
      return CXXCtorInitializer(context_, old.getTypeSourceInfo(), old.isBaseVirtual(), place, value, place,
                                {});
    if (old.isDelegatingInitializer())
      return CXXCtorInitializer(context_, old.getTypeSourceInfo(), place, value, place);
    if (old.isIndirectMemberInitializer())
      return CXXCtorInitializer(context_, old.getIndirectMember(), place, place, value, place);
    return CXXCtorInitializer(context_, old.getMember(), place, place, value, place);
  }

  void visitSlot(Stmt *&statement) {
    if (auto *expression = dyn_cast_if_present<Expr>(statement))
      statement = visited(expression);
    else if (statement)
      visitParts(*statement);
  }

  void visitParts(Stmt &statement) {
    const auto *attributed = dyn_cast<AttributedStmt>(&statement);
    // Clang needs these in the shape that it gave them.
    if (isa<PseudoObjectExpr, ConstantExpr, CoroutineSuspendExpr>(statement) ||
        (attributed && hasSpecificAttr<MustTailAttr>(attributed->getAttrs())))
      return;
    if (auto *region = dyn_cast<CapturedStmt>(&statement))
      return visitParts(*region->getCapturedStmt());
    // The body of a generic lambda is a template, whose instances come as declarations.
    const auto *lambda = dyn_cast<LambdaExpr>(&statement);
    for (Stmt *&part : statement.children())
      if (!lambda || !lambda->isGenericLambda() || part != lambda->getBody())
        visitSlot(part);
  }

  Expr *visited(Expr *expression) {
    if (Expr *known = reordered_.lookup(expression))
      return known;
    if (auto *omitted = dyn_cast<CXXDefaultArgExpr>(expression))
      return CXXDefaultArgExpr::Create(context_, omitted->getUsedLocation(), omitted->getParam(),
                                       visited(omitted->getExpr()), omitted->getUsedContext());
    if (auto *omitted = dyn_cast<CXXDefaultInitExpr>(expression))
      return CXXDefaultInitExpr::Create(context_, omitted->getUsedLocation(), omitted->getField(),
                                        omitted->getUsedContext(), visited(omitted->getExpr()));
    // C++20 makes `!(a == b)` of `a != b`, and its wrapper expects to find the call as Clang has left it.
    if (auto *comparison = dyn_cast<CXXRewrittenBinaryOperator>(expression))
      return visited(comparison->getSemanticForm());
    visitParts(*expression);
    if (auto *operation = dyn_cast<BinaryOperator>(expression);
        operation && readsVariableLast(*operation, context_)) {
      Bindings bindings(context_, *operation);
      operation->setRHS(bindings.bind(operation->getRHS()));
      return reordered_[expression] = bindings.finish();
    }
    MutableArrayRef<Expr *> arguments = unorderedArguments(*expression, context_);
    for (Expr *&argument : arguments)
      argument = withoutTrap(argument);
    if (llvm::count_if(arguments, std::not_fn(isFixed)) < 2 ||
        llvm::none_of(arguments, [&](const Expr *argument) { return argument->HasSideEffects(context_); }))
      return expression;
    const SmallVector<Expr *> original(arguments);
    Bindings bindings(context_, *expression);
    if (auto *call = dyn_cast<CallExpr>(expression))
      bindings.bindCallee(*call);
    if (const auto *operation = dyn_cast<CXXOperatorCallExpr>(expression);
        operation && operation->getOperator() == OO_Call)
      bindings.bindArgument(arguments.consume_front(), original);
    for (Expr *&argument : llvm::reverse(arguments))
      bindings.bindArgument(argument, original);
    return reordered_[expression] = bindings.finish();
  }

  ASTContext &context_;
  /// What each call has become. A call may have several parents, as instances of a template share what is not
  /// dependent.
  llvm::DenseMap<Expr *, Expr *> reordered_;
};

} // namespace

void orderArguments(ASTContext &context, ArrayRef<Decl *> declarations) {
  Reorderer reorderer(context);
  for (Decl *declaration : declarations)
    // The standard library does not depend on the order.
    if (!declaration->getDeclContext()->getEnclosingNamespaceContext()->isStdNamespace())
      reorderer.visit(*declaration);
}

} // namespace hone::dialect
