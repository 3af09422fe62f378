#pragma once

#include <memory>

namespace clang {
class ASTConsumer;
class CompilerInstance;
} // namespace clang

namespace hone::dialect {

/// nvcc lets a function for both sides name what only the other side has, and lets a constexpr function
/// throw. So Clang's pending errors are dropped, or become nvcc's warning. What such code does when it runs
/// is up to trapHostCode and defineDeviceOnlyFunctions.
std::unique_ptr<clang::ASTConsumer> permitWrongSideCalls(clang::CompilerInstance &compiler);

} // namespace hone::dialect
