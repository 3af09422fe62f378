#pragma once

#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/Sema/SemaConsumer.h>

namespace hone::dialect {

/// Visits all code on its way to the code generator: the instances of templates, and not their patterns.
class InstanceVisitor : public clang::SemaConsumer, protected clang::DynamicRecursiveASTVisitor {
protected:
  bool TraverseDecl(clang::Decl *declaration) override {
    return !declaration || declaration->isTemplated() ||
           clang::DynamicRecursiveASTVisitor::TraverseDecl(declaration);
  }

private:
  bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
    for (clang::Decl *declaration : group)
      TraverseDecl(declaration);
    return true;
  }

  void HandleCXXStaticMemberVarInstantiation(clang::VarDecl *variable) override { TraverseDecl(variable); }

  bool TraverseTypeLoc(clang::TypeLoc, bool) override { return true; }
};

} // namespace hone::dialect
