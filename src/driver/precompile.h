#pragma once

#include <clang/Frontend/CompilerInvocation.h>
#include <llvm/Support/VirtualFileSystem.h>

namespace hone::driver {

/// The names of a precompiled header and of its empty source, which exist only in memory.
inline constexpr const char *precompiledHeaderPath = "/<hone>/prelude.pch";
inline constexpr const char *precompiledSourcePath = "/<hone>/prelude.cu";

/// The real files, and those two. `header` is not copied.
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> filesWithHeader(std::string_view header);

/// Parses what `invocation` includes. Returns a packed HeaderRecord and, unless that refuses, the header.
std::string precompile(const clang::CompilerInvocation &invocation);

} // namespace hone::driver
