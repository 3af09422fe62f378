#pragma once

#include <llvm/IR/Module.h>

namespace hone::virtual_calls {

/// Turns Clang's type tests and new-expressions into marks (compiler/ir/virtual_marks.h). `unit` sets this
/// file's own classes apart.
void markVirtualCode(llvm::Module &module, llvm::StringRef unit);

/// Lets the classes of hone/objects.h find their vtables. It follows markVirtualCode.
void resolveVtableQueries(llvm::Module &module);

/// Whether the module has classes with virtual functions, and knows them all.
bool hasClosedClasses(llvm::Module &module);

} // namespace hone::virtual_calls
