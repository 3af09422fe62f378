#pragma once

#include "protocol/kernel_summary.h"

#include <llvm/IR/Instructions.h>

namespace hone::ir {

inline bool isKernel(const llvm::Function &function) {
  return function.getCallingConv() == llvm::CallingConv::PTX_Kernel && !function.isDeclaration();
}

/// The attribute of a kernel that holds the source's names for its parameters, with commas between.
constexpr llvm::StringLiteral parameterNamesAttribute = "hone-parameters";

/// The place in the launch whose value this is: a scalar parameter, or a load of a struct parameter's field.
std::optional<protocol::Place> placeOf(const llvm::Value *value);

/// A read of a struct parameter.
struct FieldRead {
  llvm::LoadInst *load;
  /// The offset in the struct, without what the indices add.
  int64_t offset;
  /// The run-time values that choose the element, if it is in an array.
  llvm::SmallVector<llvm::Value *, 2> indices;
};

struct ParameterUses {
  llvm::SmallVector<FieldRead> reads;
  /// Whether the parameter is written, or its address goes where it cannot be followed.
  bool escapes = false;
  /// Whether a copy of memory reads it, which is not among the reads.
  bool isCopied = false;
};

ParameterUses usesOfStruct(llvm::Argument &parameter);

} // namespace hone::ir
