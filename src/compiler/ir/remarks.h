#pragma once

#include "protocol/explanation.h"

#include <llvm/IR/Module.h>

#include <optional>

namespace hone::ir {

/// Nothing if all is well.
using Refusal = std::optional<protocol::Remark>;

std::string lineOf(const llvm::Function &function);
/// The nearest line, if optimisation has left the instruction without one.
std::string lineOf(const llvm::Instruction &instruction);

inline protocol::Remark refuse(const llvm::Instruction &culprit, std::string reason, std::string cure) {
  return {std::move(reason), lineOf(culprit), std::move(cure)};
}

/// Why a pass has not done what it was run for.
void attachRefusal(llvm::Module &module, const protocol::Remark &refusal);
Refusal attachedRefusal(const llvm::Module &module);

/// The line of the code that a transform has changed, if that is not the whole kernel.
void attachTransformedLine(llvm::Module &module, llvm::StringRef line);
/// Notes that a transform has been applied to a kernel.
void attachSuccess(llvm::Module &module);
/// Removes what the last three have attached. Gives the line after a success, even if another kernel was
/// refused; else the refusal; and nothing if no transform has run.
std::optional<protocol::Remark> takeOutcome(llvm::Module &module);

/// The module is compiled for `hone explain`, and has debug information for that alone.
void markExplained(llvm::Module &module);
bool isExplained(const llvm::Module &module);

/// For a decision that the code will not show any more.
void attachRemark(llvm::Function &kernel, const protocol::Remark &remark);
protocol::Remarks attachedRemarks(const llvm::Function &kernel);

} // namespace hone::ir
