#pragma once

#include "driver/options/options.h"

#include <map>
#include <memory>

namespace clang {
class ASTConsumer;
class CodeGenerator;
} // namespace clang

namespace llvm {
class Module;
class StringRef;
} // namespace llvm

/// nvlink names a symbol that nobody defines, but not the line that uses it. So a relocatable object lists
/// where its device code uses each function and variable of other files.
namespace hone::driver {

/// From a symbol to "FILE:LINE".
using ExternalUses = std::map<std::string, std::string>;

/// Adds to `uses` those of the device side. The consumer must come after `generator`.
std::unique_ptr<clang::ASTConsumer> findExternalUses(clang::CodeGenerator &generator, ExternalUses &uses);

/// Puts the list in a section of the object, which the host's linker leaves out of the program.
void embedExternalUses(llvm::Module &host, const ExternalUses &uses);

/// An error with a source line for each symbol that nvlink's `messages` call undefined in `files`.
std::string locateUndefinedSymbols(llvm::StringRef messages, const Arguments &files);

} // namespace hone::driver
