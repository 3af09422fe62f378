#pragma once

#include <clang/AST/Decl.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/Sema/SemaConsumer.h>
#include <llvm/Support/SaveAndRestore.h>

namespace hone::dialect {

/// Visits all code on its way to the code generator: the instances of templates, and not their patterns.
class InstanceVisitor : public clang::SemaConsumer, protected clang::DynamicRecursiveASTVisitor {
protected:
  clang::Sema *sema_ = nullptr;
  /// The function that is being visited, if any.
  clang::FunctionDecl *function_ = nullptr;

private:
  void InitializeSema(clang::Sema &sema) override { sema_ = &sema; }

  bool TraverseDecl(clang::Decl *declaration) override {
    if (!declaration || declaration->isTemplated())
      return true;
    auto *function = llvm::dyn_cast<clang::FunctionDecl>(declaration);
    const llvm::SaveAndRestore inside(function_, function ? function : function_);
    return clang::DynamicRecursiveASTVisitor::TraverseDecl(declaration);
  }

  bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
    for (clang::Decl *declaration : group)
      TraverseDecl(declaration);
    return true;
  }

  void HandleCXXStaticMemberVarInstantiation(clang::VarDecl *variable) override { TraverseDecl(variable); }

  bool TraverseTypeLoc(clang::TypeLoc, bool) override { return true; }
};

} // namespace hone::dialect
