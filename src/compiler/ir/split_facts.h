#pragma once

#include "compiler/ir/metadata_rows.h"

namespace hone::ir {

// How a pass that has split a kernel leaves its result in the module.

constexpr llvm::StringLiteral secondPartSuffix = ".heavy";
constexpr llvm::StringLiteral recordSizeName = "hone.record", splitLineName = "hone.split";

inline std::string secondPartName(llvm::StringRef kernel) { return (kernel + secondPartSuffix).str(); }
inline bool isSecondPart(const llvm::Function &kernel) {
  return kernel.getName().ends_with(secondPartSuffix);
}

inline void attachRecordSize(llvm::Module &module, unsigned bytes) {
  addRow(module, recordSizeName, {bytes});
}

/// 0 if the parts have no list.
inline unsigned attachedRecordSize(const llvm::Module &module) {
  const auto rows = rowsOf(module, recordSizeName);
  return rows.empty() ? 0 : numberAt<unsigned>(rows.front(), 0);
}

/// Of the branch or loop.
inline void attachSplitLine(llvm::Module &module, llvm::StringRef line) {
  addRow(module, splitLineName, {line});
}

inline std::string attachedSplitLine(const llvm::Module &module) {
  const auto rows = rowsOf(module, splitLineName);
  return rows.empty() ? "" : textAt(rows.front(), 0).str();
}

} // namespace hone::ir
