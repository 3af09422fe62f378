#pragma once

#include "ptx/body.h"

namespace hone::model {

/// What a body is compiled as.
struct BodyTarget {
  /// 90 for sm_90.
  unsigned arch = 90;
  bool isKernel = true;
};

/// In machine instructions of a warp.
struct IssueCost {
  /// What to count each time that the instruction runs. Where ptxas makes one instruction of two, the second
  /// bears the cost; where it replaces a branch by predicates, the branch bears that of the code it skipped.
  float issued = 0;
  /// The instruction's own work, without moves, loads of operands and the like.
  float operations = 0;
  /// For a load or store that ptxas serves from registers, or whose traffic its neighbour's stands for.
  bool skipsMemory = false;
  /// Whether ptxas makes it a part of its neighbour's vector.
  bool isMerged = false;
  /// Whether it runs under a predicate, in place of a branch around it.
  bool isPredicated = false;
  /// For an atomic whose lanes make one update where they have one address.
  bool combinesLanes = false;
  /// For a loop's branch: the copies that ptxas makes of the body.
  uint8_t unrolled = 1;
};

/// Predicts, for each instruction of the body, what ptxas makes of it.
std::vector<IssueCost> issueCosts(const ptx::Body &body, BodyTarget target);

} // namespace hone::model
