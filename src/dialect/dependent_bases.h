#pragma once

#include <memory>

namespace clang {
class ASTConsumer;
} // namespace clang

namespace hone::dialect {

/// For a call of a name that is not in scope, nvcc's device code takes a dependent base's member, where C++
/// takes a function from an argument's namespace. If there are both, this makes the call an error.
std::unique_ptr<clang::ASTConsumer> refuseCallsThatBasesHide();

} // namespace hone::dialect
