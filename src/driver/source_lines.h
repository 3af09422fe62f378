#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>

namespace clang {
class SourceManager;
} // namespace clang

namespace llvm {
class DiagnosticInfo;
} // namespace llvm

/// Finds the source lines of the errors that arise after Clang. Each function returns lines of the form
/// "FILE:LINE: error: TEXT", or nothing if it can find no source line.
namespace hone::driver {

/// Only an error in an asm statement has a line in a module without debug information.
std::string locateLlvmError(const llvm::DiagnosticInfo &error, const clang::SourceManager &sources);

/// Locates the errors in `messages`, which are what ptxas says of `ptx`. That must have `.loc` directives.
std::string locatePtxasErrors(llvm::StringRef messages, llvm::StringRef ptx);

} // namespace hone::driver
