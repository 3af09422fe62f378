#pragma once

#include "tune/spec/space.h"

namespace hone::tune {

struct Shape {
  std::array<unsigned, 3> grid{}, block{};
  uint64_t sharedBytes = 0;

  uint64_t blocks() const { return uint64_t{grid[0]} * grid[1] * grid[2]; }
  unsigned threads() const { return block[0] * block[1] * block[2]; }
};

/// How a configuration is launched.
class ShapeRule {
public:
  ShapeRule(const Field &kernel, const Space &space, uint64_t moreSharedBytes);

  /// Nothing if no GPU takes it.
  std::optional<Shape> shapeOf(std::vector<Value> values) const;
  bool uses(size_t parameter) const;
  /// Whether the grid is given in Kernel Tuner's way.
  bool dividesProblem() const { return dividesProblem_; }

private:
  /// The grid is the size divided by all of the divisors, rounded up.
  struct Dimension {
    Expression block, size;
    std::vector<Expression> divisors;
  };

  Value problemSize_;
  bool dividesProblem_;
  std::vector<Dimension> dimensions_;
  Expression sharedBytes_;
  uint64_t moreSharedBytes_;
};

} // namespace hone::tune
