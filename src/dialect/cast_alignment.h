#pragma once

#include <memory>

namespace clang {
class ASTConsumer;
} // namespace clang

namespace hone::dialect {

/// Takes `*(float4 *)&tile[i]` for aligned as a float4, as nvcc does. Clang remembers what `tile` is declared
/// as, and would read a float at a time, or from a buffer of char a byte at a time.
std::unique_ptr<clang::ASTConsumer> trustCasts();

} // namespace hone::dialect
