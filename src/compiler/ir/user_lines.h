#pragma once

#include <llvm/IR/Module.h>

#include <filesystem>

namespace hone::ir {

/// Gives code that was inlined from the toolkit's or the compiler's headers the line of the user's call.
/// LLVM's PTX names only the innermost place, so a fault in atomicAdd would otherwise be reported in a
/// header.
void attributeToUserLines(llvm::Module &module, const std::filesystem::path &toolkit);

/// Whether the scope is in a header of the toolkit or of Hone.
bool isInLibrary(const llvm::DIScope &scope, const std::filesystem::path &toolkit);

} // namespace hone::ir
