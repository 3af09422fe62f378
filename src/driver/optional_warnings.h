#pragma once

#include "driver/options/options.h"

#include <memory>

namespace clang {
class ASTConsumer;
} // namespace clang

namespace hone::driver {

/// Gives the warnings that nvcc has and Clang lacks, for the code outside system headers.
std::unique_ptr<clang::ASTConsumer> checkOptionalWarnings(const Options &options);

} // namespace hone::driver
