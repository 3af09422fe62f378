#pragma once

#include <llvm/IR/Metadata.h>

namespace hone::ir {

/// The metadata for a loop around a kernel's whole body, which is neither unrolled nor hoisted from.
inline llvm::MDNode *createOuterLoopId(llvm::LLVMContext &context,
                                       llvm::SmallVector<llvm::StringRef> hints = {}) {
  hints.append({"llvm.loop.unroll.disable", "llvm.licm.disable"});
  llvm::SmallVector<llvm::Metadata *> operands = {nullptr};
  for (const llvm::StringRef hint : hints)
    operands.push_back(llvm::MDNode::get(context, llvm::MDString::get(context, hint)));
  llvm::MDNode *loop = llvm::MDNode::getDistinct(context, operands);
  loop->replaceOperandWith(0, loop);
  return loop;
}

} // namespace hone::ir
