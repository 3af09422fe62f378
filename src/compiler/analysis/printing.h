#pragma once

#include <llvm/IR/Instruction.h>
#include <llvm/Support/raw_ostream.h>

namespace hone::analysis {

/// Prints "  LABEL: INSTRUCTION" as one line of an analysis's printer, or nothing if there is no instruction.
inline void printLine(llvm::raw_ostream &out, const llvm::Twine &label,
                      const llvm::Instruction *instruction) {
  if (!instruction)
    return;
  std::string text;
  llvm::raw_string_ostream(text) << *instruction;
  out << "  " << label << ": " << llvm::StringRef(text).ltrim() << "\n";
}

} // namespace hone::analysis
