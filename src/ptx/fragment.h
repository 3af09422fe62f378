#pragma once

#include "ptx/body.h"

namespace hone::ptx {

/// Statements from the middle of a function's body.
struct Fragment {
  /// It has no `ret` added, so a label may stand after the last instruction. A name that it does not declare
  /// is a symbol or a special register, also as a guard or a branch's target. A vector is one register.
  Body body;
  bool hasUnmatchedBrace = false;
  /// Whether it declares a register that is still in scope at its end.
  bool leavesRegisters = false;
};

/// Throws an Error if the text is malformed. The result points into the text.
Fragment parseFragment(std::string_view text);

} // namespace hone::ptx
