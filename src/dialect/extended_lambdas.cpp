#include "dialect/extended_lambdas.h"

#include "dialect/sides.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/AST/ASTMutationListener.h>
#include <clang/AST/DeclTemplate.h>

namespace hone::dialect {
namespace {

using namespace clang;

bool isExtendedLambda(const CXXRecordDecl &closure) {
  if (!closure.isLambda() || !isMarked<CUDADeviceAttr>(*closure.getLambdaCallOperator()))
    return false;
  for (const DeclContext *scope = closure.getParent(); scope; scope = scope->getParent())
    if (const auto *function = dyn_cast<FunctionDecl>(scope); function && runsOnlyOnDevice(*function))
      return false;
  return true;
}

class ExtendedLambdas : public ASTConsumer, ASTMutationListener {
  /// The number of the first extended lambda, which is mangled as 10000. Ordinary lambdas keep the low
  /// numbers, by which g++'s objects know them.
  static constexpr unsigned firstNumber = 10002;

  ASTMutationListener *GetASTMutationListener() override { return this; }

  /// Clang numbers all lambdas of a scope together, so one that only the host sees would shift the names of
  /// kernels. As under nvcc, only extended lambdas count here, and those around them, whose names are part of
  /// theirs.
  void CompletedTagDefinition(const TagDecl *tag) override {
    auto *closure = dyn_cast<CXXRecordDecl>(const_cast<TagDecl *>(tag));
    if (!closure || !isExtendedLambda(*closure))
      return;
    for (DeclContext *scope = closure; scope; scope = scope->getParent())
      if (auto *record = dyn_cast<CXXRecordDecl>(scope); record && record->isLambda())
        renumber(*record);
  }

  void renumber(CXXRecordDecl &closure) {
    CXXRecordDecl::LambdaNumbering numbering = closure.getLambdaNumbering();
    if (numbering.ManglingNumber == 0 || numbering.ManglingNumber >= firstNumber)
      return;
    const Decl *scope =
        numbering.ContextDecl ? numbering.ContextDecl : cast<Decl>(closure.getParent()->getRedeclContext());
    numbering.ManglingNumber = firstNumber + counts_[scope->getCanonicalDecl()]++;
    closure.setLambdaNumbering(numbering);
  }

  /// Fills in __hone_closure_sides<T> of lambda_traits.h.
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

  llvm::DenseMap<const Decl *, unsigned> counts_;
};

} // namespace

std::unique_ptr<ASTConsumer> handleExtendedLambdas() { return std::make_unique<ExtendedLambdas>(); }

} // namespace hone::dialect
