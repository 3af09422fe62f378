#include "tune/spec/shape.h"

#include "gpu/architectures.h"
#include "support/arithmetic.h"

namespace hone::tune {
namespace {

std::vector<std::string> shapeVariables(const Space &space) {
  std::vector<std::string> names = space.names();
  names.emplace_back("ProblemSize");
  return names;
}

Expression expressionOr(const Field &field, const char *otherwise, const Space &space) {
  return field ? field.expression(shapeVariables(space)) : Expression(field.name(), otherwise);
}

/// Kernel Tuner knows block_size_y and its kin even where they are no parameters.
bool namesUntunedBlock(const Field &divisor, char axis, const Space &space) {
  const std::string name = fmt::format("block_size_{}", axis);
  return divisor.value() == name && std::ranges::count(space.names(), name) == 0;
}

} // namespace

ShapeRule::ShapeRule(const Field &kernel, const Space &space, uint64_t moreSharedBytes)
    : dividesProblem_(kernel["ProblemSize"] && (kernel["GridDivX"] || !kernel["GlobalSize"])),
      sharedBytes_(expressionOr(kernel["SharedMemory"], "0", space)), moreSharedBytes_(moreSharedBytes) {
  const Field problem = kernel["ProblemSize"], type = kernel["GlobalSizeType"];
  const Value missing;
  std::vector<Field> problemSizes;
  if (problem) {
    problemSize_ = problem.value();
    problemSizes = problemSize_.is_array() ? problem.items() : std::vector{problem};
  }
  const bool countsThreads = type && type.oneOf({"CUDA", "OpenCL", "Vulkan"}) == 1;
  kernel["LocalSize"]["X"].value();
  if (!dividesProblem_)
    kernel["GlobalSize"]["X"].value();
  for (const char *axis : {"X", "Y", "Z"}) {
    const size_t index = dimensions_.size();
    const Field size = !dividesProblem_              ? kernel["GlobalSize"][axis]
                       : index < problemSizes.size() ? problemSizes[index]
                                                     : Field(missing);
    Dimension dimension{.block = expressionOr(kernel["LocalSize"][axis], "1", space),
                        .size = expressionOr(size, "1", space)};
    if (dividesProblem_)
      for (const Field &divisor : kernel[(std::string("GridDiv") + axis).c_str()].items())
        dimension.divisors.push_back(namesUntunedBlock(divisor, "xyz"[index], space)
                                         ? dimension.block
                                         : divisor.expression(shapeVariables(space)));
    if (dimension.divisors.empty() && (dividesProblem_ || countsThreads))
      dimension.divisors.push_back(dimension.block);
    dimensions_.push_back(std::move(dimension));
  }
}

std::optional<Shape> ShapeRule::shapeOf(std::vector<Value> values) const {
  values.push_back(problemSize_);
  Shape shape;
  for (size_t axis = 0; axis < dimensions_.size(); ++axis) {
    const Dimension &dimension = dimensions_[axis];
    const int64_t block = dimension.block.evaluateWhole(values);
    if (block < 1 || block > gpu::Architecture::blockExtent[axis])
      return std::nullopt;
    int64_t grid = dimension.size.evaluateWhole(values);
    for (const Expression &expression : dimension.divisors) {
      const int64_t divisor = expression.evaluateWhole(values);
      grid = grid < 1 || divisor < 1 ? 0 : static_cast<int64_t>(divideRoundingUp(grid, divisor));
    }
    if (grid < 1 || grid > gpu::Architecture::gridExtent[axis])
      return std::nullopt;
    shape.block[axis] = block;
    shape.grid[axis] = grid;
  }
  const int64_t sharedBytes = sharedBytes_.evaluateWhole(values);
  shape.sharedBytes = sharedBytes + moreSharedBytes_;
  if (sharedBytes < 0 || shape.threads() > gpu::Architecture::threadsPerBlock)
    return std::nullopt;
  return shape;
}

bool ShapeRule::uses(size_t parameter) const {
  const auto names = [&](const Expression &expression) { return expression.used().contains(parameter); };
  return names(sharedBytes_) || std::ranges::any_of(dimensions_, [&](const Dimension &dimension) {
           return names(dimension.block) || names(dimension.size) ||
                  std::ranges::any_of(dimension.divisors, names);
         });
}

} // namespace hone::tune
