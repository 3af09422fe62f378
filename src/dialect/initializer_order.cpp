// Each variable gets a priority of its own, above those that a program can write, by which lowerHost sorts.
#include "dialect/gcc_order_steps.h"

#include "dialect/marks.h"

#include <clang/AST/Attr.h>
#include <clang/Basic/SourceManager.h>

#include <set>

namespace hone::dialect {

using namespace clang;

void orderInitializers(ASTContext &context, ArrayRef<Decl *> declarations,
                       const llvm::DenseSet<const Decl *> &firstUsedByTemplates) {
  std::vector<VarDecl *> variables;
  for (Decl *declaration : declarations)
    if (auto *variable = dyn_cast<VarDecl>(declaration);
        variable && variable->hasInit() && !variable->getTLSKind() &&
        !variable->hasAttr<InitPriorityAttr>() &&
        (!variable->hasConstantInitialization() || variable->needsDestruction(context)))
      variables.push_back(variable);
  const auto isInstance = [](const VarDecl *variable) {
    return isTemplateInstantiation(variable->getTemplateSpecializationKind());
  };
  if (llvm::none_of(variables,
                    [&](const VarDecl *variable) { return variable->isInline() || isInstance(variable); }))
    return;
  // g++ initialises an instance where it is first used, which is before a variable whose initialiser uses it.
  const auto placeOf = [&](const VarDecl *variable) {
    return isInstance(variable) ? variable->getPointOfInstantiation() : variable->getEndLoc();
  };
  const auto isLast = [&](const VarDecl *variable) {
    return firstUsedByTemplates.contains(variable) || placeOf(variable).isInvalid();
  };
  const auto precedes = [&](const VarDecl *left, const VarDecl *right) {
    if (isLast(left) || isLast(right))
      return !isLast(left);
    if (placeOf(left) == placeOf(right))
      return isInstance(left) && !isInstance(right);
    return context.getSourceManager().isBeforeInTranslationUnit(placeOf(left), placeOf(right));
  };
  unsigned priority = marks::defaultPriority;
  for (VarDecl *variable : std::multiset(variables.begin(), variables.end(), precedes))
    variable->addAttr(InitPriorityAttr::CreateImplicit(context, ++priority));
}

} // namespace hone::dialect
