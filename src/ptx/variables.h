#pragma once

#include "ptx/lexer.h"
#include "ptx/module.h"

namespace hone::ptx {

/// The state space that the next token names, if it does.
std::optional<Space> peekSpace(const Lexer &lexer);

/// Reads a declaration such as `.global .align 4 .b8 a[4] = {1}, b[2];`.
void parseVariables(Lexer &lexer, Linkage linkage, std::vector<Variable> &variables);

/// Reads `(.param .u64 a, .param .u32 b)`.
std::vector<Variable> parseParameters(Lexer &lexer);

} // namespace hone::ptx
