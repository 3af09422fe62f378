#pragma once

#include <clang/AST/ASTContext.h>

namespace hone::dialect {

/// Evaluates the arguments of calls from the right, as `make_float3(rand(), rand(), rand())` can tell.
void orderArguments(clang::ASTContext &context, llvm::ArrayRef<clang::Decl *> declarations);

/// Initialises inline variables and those of templates among the other global variables, not before them.
/// `firstUsedByTemplates` come last.
void orderInitializers(clang::ASTContext &context, llvm::ArrayRef<clang::Decl *> declarations,
                       const llvm::DenseSet<const clang::Decl *> &firstUsedByTemplates);

} // namespace hone::dialect
