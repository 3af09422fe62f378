#pragma once

#include <memory>

namespace clang {
class ASTConsumer;
} // namespace clang

namespace hone::dialect {

/// Gives a shift by a constant of the operand's width or more the result that nvcc and g++ give, as in `(1u
/// << warpSize) - 1`. Clang would fold it to poison before any pass could see it.
std::unique_ptr<clang::ASTConsumer> defineWideShifts();

} // namespace hone::dialect
