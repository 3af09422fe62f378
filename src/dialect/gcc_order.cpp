#include "dialect/gcc_order.h"

#include "dialect/gcc_order_steps.h"

#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Sema.h>

namespace hone::dialect {
namespace {

using namespace clang;

/// Holds back all definitions until the end of the source. Before that, Clang may instantiate them or
/// evaluate them as constants, for which they must stay as they are.
class OrderingGenerator : public MultiplexConsumer {
public:
  using MultiplexConsumer::MultiplexConsumer;

private:
  void InitializeSema(Sema &sema) override {
    sema_ = &sema;
    inPrelude_ = sema.getPreprocessor().getIdentifierInfo("__HONE_IN_PRELUDE");
    MultiplexConsumer::InitializeSema(sema);
  }

  bool HandleTopLevelDecl(DeclGroupRef group) override {
    for (Decl *declaration : group)
      note(*declaration);
    heldBack_.emplace_back([=, this] { MultiplexConsumer::HandleTopLevelDecl(group); });
    return true;
  }

  void HandleCXXStaticMemberVarInstantiation(VarDecl *variable) override {
    note(*variable);
    // Clang instantiates what a function needs before it leaves the function.
    if (llvm::any_of(sema_->CodeSynthesisContexts,
                     [](const auto &step) { return isa_and_present<FunctionDecl>(step.Entity); }))
      firstUsedByTemplates_.insert(variable);
    heldBack_.emplace_back([=, this] { MultiplexConsumer::HandleCXXStaticMemberVarInstantiation(variable); });
  }

  void HandleInlineFunctionDefinition(FunctionDecl *function) override {
    note(*function);
    MultiplexConsumer::HandleInlineFunctionDefinition(function);
  }

  void HandleTagDeclDefinition(TagDecl *tag) override {
    if (isOurs(*tag))
      classes_.push_back(tag);
    MultiplexConsumer::HandleTagDeclDefinition(tag);
  }

  void HandleTranslationUnit(ASTContext &context) override {
    // Only now does a class have all the members that the compiler writes.
    for (const TagDecl *tag : classes_)
      for (Decl *member : tag->noload_decls())
        note(*member);
    if (!context.getDiagnostics().hasErrorOccurred()) {
      orderInitializers(context, declarations_.getArrayRef(), firstUsedByTemplates_);
      orderArguments(context, declarations_.getArrayRef());
    }
    for (const auto &pass : std::exchange(heldBack_, {}))
      pass();
    MultiplexConsumer::HandleTranslationUnit(context);
  }

  /// The prelude is left alone, as it is when it is precompiled.
  bool isOurs(const Decl &declaration) const {
    return !inPrelude_->hasMacroDefinition() && !declaration.isTemplated();
  }

  void note(Decl &declaration) {
    if (isa<NamespaceDecl, LinkageSpecDecl>(declaration))
      for (Decl *member : cast<DeclContext>(declaration).noload_decls())
        note(*member);
    else if (isa<FunctionDecl, VarDecl>(declaration) && isOurs(declaration))
      declarations_.insert(&declaration);
  }

  const Sema *sema_ = nullptr;
  const IdentifierInfo *inPrelude_ = nullptr;
  /// Functions and global variables.
  llvm::SetVector<Decl *> declarations_;
  std::vector<const TagDecl *> classes_;
  llvm::DenseSet<const Decl *> firstUsedByTemplates_;
  std::vector<std::function<void()>> heldBack_;
};

} // namespace

std::unique_ptr<ASTConsumer> withGccOrder(std::unique_ptr<ASTConsumer> codeGenerator) {
  return std::make_unique<OrderingGenerator>(std::move(codeGenerator));
}

} // namespace hone::dialect
