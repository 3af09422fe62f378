#pragma once

#include "ptx/body.h"
#include "ptx/lexer.h"

namespace hone::ptx {

/// A floating-point literal or an integer expression, as an immediate operand.
Operand parseConstant(Lexer &lexer);

/// An integer expression.
uint64_t parseInteger(Lexer &lexer);

/// An integer literal alone.
uint64_t parseCount(Lexer &lexer);

/// The `+4` or `-4` that may follow an address; 0 if none does.
int64_t parseOffset(Lexer &lexer);

/// The bits that an immediate stands for where a `type` is wanted.
uint64_t immediateBits(const Operand &immediate, Type type);

} // namespace hone::ptx
