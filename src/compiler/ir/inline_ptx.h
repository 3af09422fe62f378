#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/Support/Regex.h>

namespace hone::ir {

/// The text of an inline PTX statement; empty for any other instruction.
inline llvm::StringRef inlinePtxOf(const llvm::Instruction &instruction) {
  const auto *call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  return call && call->isInlineAsm() ? llvm::cast<llvm::InlineAsm>(call->getCalledOperand())->getAsmString()
                                     : "";
}

inline bool containsAny(llvm::StringRef text, std::initializer_list<llvm::StringRef> words) {
  return llvm::any_of(words, [&](llvm::StringRef word) { return text.contains(word); });
}

inline bool writesMemory(llvm::StringRef ptx) {
  static const llvm::Regex writer(
      R"((^|[^[:alnum:]_.:])(st|atom|red|cp|stmatrix|sust|sured|multimem|wmma\.store)\.)");
  return writer.match(ptx);
}

inline void rewriteInlinePtx(llvm::CallInst &call, const llvm::Twine &text, bool hasSideEffects) {
  const auto *old = llvm::cast<llvm::InlineAsm>(call.getCalledOperand());
  call.setCalledOperand(
      llvm::InlineAsm::get(old->getFunctionType(), text.str(), old->getConstraintString(), hasSideEffects));
}

/// A statement that costs no instruction, but that LLVM moves no access across.
inline llvm::CallInst *createCompilerFence(llvm::Instruction &before, llvm::StringRef comment) {
  llvm::IRBuilder<> builder(&before);
  llvm::CallInst *fence = builder.CreateCall(
      llvm::InlineAsm::get(llvm::FunctionType::get(builder.getVoidTy(), false), comment, "~{memory}", true));
  fence->setDoesNotThrow();
  return fence;
}

/// An instruction without side effects that the back end would not choose by itself.
inline llvm::CallInst *createPurePtx(llvm::IRBuilderBase &builder, llvm::Type *result,
                                     const llvm::Twine &text, llvm::StringRef constraints,
                                     llvm::ArrayRef<llvm::Value *> operands) {
  llvm::SmallVector<llvm::Type *, 3> types;
  for (const llvm::Value *operand : operands)
    types.push_back(operand->getType());
  llvm::CallInst *call = builder.CreateCall(
      llvm::InlineAsm::get(llvm::FunctionType::get(result, types, false), text.str(), constraints, false),
      operands);
  call->setDoesNotAccessMemory();
  call->setDoesNotThrow();
  call->addFnAttr(llvm::Attribute::WillReturn);
  return call;
}

} // namespace hone::ir
