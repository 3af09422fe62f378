#pragma once

#include "compiler/analysis/variables.h"

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include <array>

namespace hone::schedule {

using analysis::axisCount;

/// A number for each of threadIdx.x, y and z, and then of blockIdx.x, y and z.
using Indices = std::array<uint64_t, axisCount>;

constexpr unsigned warpSize = 32, firstGridAxis = 3;

/// The launch as the program makes it.
struct Space {
  Indices sizes;
  /// Threads with a larger index have no effect.
  Indices used = sizes;
  /// Whether the variant serves only that size.
  analysis::Axes isFixed{};
  uint64_t dynamicSharedBytes = 0;
};

/// One thread does the work of `count` of the program's, whose indices along the axis are `step` apart.
struct Factor {
  unsigned axis, step, count;

  auto operator<=>(const Factor &) const = default;
};

/// How an index of the program's is put together from digits, the lowest first. A last one counts the tiles.
struct AxisMap {
  /// One thread does these.
  unsigned neighbours = 1;
  /// These are threads of one block.
  unsigned threads = 1;
  /// These are blocks that start one after another.
  unsigned near = 1;
  /// One thread does these too.
  unsigned strided = 1;
  /// The indices that must be covered.
  uint64_t extent = 1;

  /// From one of the strided members to the next.
  unsigned stride() const { return neighbours * threads * near; }
  /// The indices that one block covers.
  uint64_t tile() const { return uint64_t{neighbours} * threads * strided; }
  uint64_t rest() const { return llvm::divideCeil(extent, tile() * near); }
  uint64_t covered() const { return tile() * near * rest(); }

  bool operator==(const AxisMap &) const = default;
};

/// Which thread of the hardware does the work of which of the program's.
struct Schedule {
  /// The steps, such as "merge_x4", must have the form that transforms.def gives. Without any, each thread
  /// does its own work.
  Schedule(const Space &space, llvm::ArrayRef<llvm::StringRef> steps);

  std::array<AxisMap, axisCount> axes;
  /// The axes that have several threads in a block, beginning with that of neighbouring lanes.
  llvm::SmallVector<unsigned, axisCount> threadOrder;

  llvm::SmallVector<Factor> factors() const;
  /// How many of the program's threads each works for.
  uint64_t members() const;
  uint64_t threads() const;
  uint64_t blocks() const;
  /// The indices of the first member of that thread in the first block.
  Indices firstOf(uint64_t thread) const;

  /// Whether each of the program's blocks lies in one block, and has no other's threads beside it.
  bool keepsBlocks(const Space &space) const;
  /// Whether each of the program's warps lies in one warp, in its lanes.
  bool keepsWarps(const Space &space) const;

  /// Whether it only cuts blocks of one row, so that the threads start in the program's order.
  bool keepsOrder(const Space &space) const;

  bool operator==(const Schedule &) const = default;
};

/// "a thread does 4 neighbours along x, 4 blocks along x are one".
std::string describe(llvm::ArrayRef<llvm::StringRef> steps);

} // namespace hone::schedule
