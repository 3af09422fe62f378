#pragma once

#include "compiler/schedule/members.h"

namespace hone::schedule {

/// What the body of a merged thread starts from.
struct Start {
  /// A new entry block, still without a terminator, which computes the values below.
  llvm::BasicBlock *entry;
  /// The indices of the first member.
  std::array<llvm::Value *, axisCount> first{};
  /// The program's size along the axes where a member may lie outside the launch, and else null.
  std::array<llvm::Value *, axisCount> limits{};
  /// The lanes of a warp must stay in lock step, and so decide as one.
  bool votes = false;
  /// The kernel has barriers or shared memory.
  bool blockCooperates = false;
  /// Between the dynamic shared memory of two merged blocks.
  uint64_t dynamicSharedPitch = 0;
};

/// Puts a body that works for all members in the place of the kernel's own.
void interleave(const Members &members, llvm::ArrayRef<llvm::BasicBlock *> body, const Start &start);

} // namespace hone::schedule
