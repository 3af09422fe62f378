#pragma once

#include <climits>
#include <vector>

namespace hone::ptx {

/// The loops among the basic blocks that block 0 reaches. A loop is known by its head. One with several
/// entries has the first that a depth-first search meets as its head.
class LoopNest {
public:
  static constexpr unsigned none = UINT_MAX;

  LoopNest() = default;
  explicit LoopNest(const std::vector<std::vector<unsigned>> &successors);

  /// The reachable blocks. Each comes after all that lead to it, back edges aside, and a loop comes whole
  /// before what follows it.
  const std::vector<unsigned> &order() const { return order_; }

  /// The innermost loop that holds the block, or `none`.
  unsigned loopOf(unsigned block) const { return innermost_[block]; }
  /// The loop around a loop, or `none`.
  unsigned outerLoop(unsigned loop) const { return outer_[loop]; }
  bool contains(unsigned loop, unsigned block) const;

private:
  std::vector<unsigned> order_;
  /// By block.
  std::vector<unsigned> innermost_, outer_;
};

} // namespace hone::ptx
