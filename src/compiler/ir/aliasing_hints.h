#pragma once

#include <llvm/IR/Instructions.h>

namespace hone::ir {

// What a program says with __restrict__ and __ldg holds only between barriers. These marks keep it where
// LLVM draws no conclusions from it.

/// Stands for `noalias` on a parameter of a function that synchronises.
inline constexpr llvm::StringLiteral restrictMark = "hone-restrict";

inline bool isRestrict(const llvm::Argument &parameter) {
  return parameter.hasNoAliasAttr() ||
         parameter.getParent()->getAttributes().hasParamAttr(parameter.getArgNo(), restrictMark);
}

/// Adds scopes to one of an access's two lists, `alias.scope` and `noalias`.
inline void addAliasScopes(llvm::Instruction &access, unsigned kind,
                           llvm::ArrayRef<llvm::Metadata *> scopes) {
  if (!scopes.empty())
    access.setMetadata(kind, llvm::MDNode::concatenate(access.getMetadata(kind),
                                                       llvm::MDNode::get(access.getContext(), scopes)));
}

/// The alias scope of the loads that the program says are read-only. It is a scope because LLVM's passes
/// carry those along, and keep one on a merged load only if all its parts had it.
inline llvm::MDNode *readOnlyScope(llvm::LLVMContext &context) {
  llvm::MDNode *domain = llvm::MDNode::get(context, llvm::MDString::get(context, "hone.hints"));
  return llvm::MDNode::get(context, {llvm::MDString::get(context, "hone.read-only"), domain});
}

/// By that scope, or by `const __restrict__`.
bool isDeclaredReadOnly(const llvm::LoadInst &load);

inline void hintReadOnly(llvm::Instruction &load) {
  addAliasScopes(load, llvm::LLVMContext::MD_alias_scope, readOnlyScope(load.getContext()));
}

} // namespace hone::ir
