#pragma once

#include <llvm/IR/Function.h>

namespace hone::ir {

/// The virtual architecture that the function is compiled for, such as 90; or 0 if it names none.
inline unsigned architectureOf(const llvm::Function &function) {
  llvm::StringRef processor = function.getFnAttribute("target-cpu").getValueAsString();
  unsigned number = 0;
  return processor.consume_front("sm_") && !processor.consumeInteger(10, number) ? number : 0;
}

} // namespace hone::ir
