#pragma once

#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>

#include <variant>

namespace hone::ir {

// Named metadata as a table of numbers and texts.

using Cell = std::variant<int64_t, llvm::StringRef>;

inline void addRow(llvm::Module &module, llvm::StringRef name, llvm::ArrayRef<Cell> cells) {
  llvm::LLVMContext &context = module.getContext();
  llvm::SmallVector<llvm::Metadata *> operands;
  for (const Cell &cell : cells)
    if (const auto *text = std::get_if<llvm::StringRef>(&cell))
      operands.push_back(llvm::MDString::get(context, *text));
    else
      operands.push_back(llvm::ConstantAsMetadata::get(
          llvm::ConstantInt::getSigned(llvm::Type::getInt64Ty(context), std::get<int64_t>(cell))));
  module.getOrInsertNamedMetadata(name)->addOperand(llvm::MDNode::get(context, operands));
}

inline llvm::SmallVector<const llvm::MDNode *> rowsOf(const llvm::Module &module, llvm::StringRef name) {
  llvm::SmallVector<const llvm::MDNode *> rows;
  if (const llvm::NamedMDNode *table = module.getNamedMetadata(name))
    llvm::append_range(rows, table->operands());
  return rows;
}

template <class Number = int64_t> Number numberAt(const llvm::MDNode *row, unsigned column) {
  return static_cast<Number>(
      llvm::mdconst::extract<llvm::ConstantInt>(row->getOperand(column))->getSExtValue());
}

inline llvm::StringRef textAt(const llvm::MDNode *row, unsigned column) {
  return llvm::cast<llvm::MDString>(row->getOperand(column))->getString();
}

template <class Enum>
Enum nameAt(const llvm::MDNode *row, unsigned column, llvm::ArrayRef<llvm::StringLiteral> names) {
  const auto *name = llvm::find(names, textAt(row, column));
  assert(name != names.end() && "the row names no enumerator");
  return static_cast<Enum>(name - names.begin());
}

} // namespace hone::ir
