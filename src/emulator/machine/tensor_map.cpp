#include "emulator/machine/tensor_map.h"

namespace hone::emulator {
namespace {

constexpr unsigned longestBox = 256, mostPixels = 1024, longestStep = 8;

std::string_view brokenRuleOfTile(const TensorMap &map) {
  for (unsigned dimension = 0; dimension <= map.lastDimension; ++dimension)
    if (map.box[dimension] == 0 || map.box[dimension] > longestBox)
      return "each side of its box must be from 1 to 256";
  return {};
}

std::string_view brokenRuleOfIm2col(const TensorMap &map) {
  if (map.box[0] == 0 || map.box[0] > longestBox || map.box[1] == 0 || map.box[1] > mostPixels)
    return "it must take 1 to 256 channels of 1 to 1024 pixels";
  const int reach = 1 << (16 / (map.lastDimension - 1) - 1);
  for (unsigned axis = 0; axis + 1 < map.lastDimension; ++axis) {
    const int lower = map.lowerCorner[axis], upper = map.upperCorner[axis];
    if (lower < -reach || lower >= reach || upper < -reach || upper >= reach)
      return "a corner of its box is out of range";
    if (static_cast<int64_t>(map.sizes[axis + 1]) + upper <= lower)
      return "its box is empty";
  }
  return {};
}

} // namespace

std::string_view TensorMap::brokenRule() const {
  if (lastDimension >= mostDimensions || static_cast<size_t>(element) >= types.size() || interleave > 2 ||
      swizzle > 3 || fillsNan > 1 || isIm2col > 1)
    return "its rank, type or a mode is none that the device has";
  if ((interleave != 0 || isIm2col) && lastDimension < 2)
    return "it must have at least 3 dimensions";
  const unsigned unit = interleave != 0 ? unitBytes() : chunkBytes;
  if (address % unit != 0)
    return "its tensor is misaligned";
  for (unsigned dimension = 0; dimension <= lastDimension; ++dimension) {
    if (sizes[dimension] > uint64_t{1} << 32)
      return "a size is over 2^32";
    if (dimension > 0 && (strides[dimension - 1] % unit != 0 || strides[dimension - 1] >= uint64_t{1} << 40))
      return "a stride is misaligned, or 2^40 or more";
    if (steps[dimension] == 0 || steps[dimension] > longestStep)
      return "each element stride must be from 1 to 8";
  }
  if (box[0] * unitBytes() % chunkBytes != 0)
    return "the rows of its box must be multiples of 16 bytes";
  if (interleave == 0 ? swizzle != 0 && box[0] * unitBytes() > swizzleSpan()
                      : interleave == 2 && swizzle != 1)
    return "its swizzle does not suit its box or interleave";
  if (fillsNan && element < Element::F16)
    return "only floating-point types can be filled with NaN";
  return isIm2col ? brokenRuleOfIm2col(*this) : brokenRuleOfTile(*this);
}

} // namespace hone::emulator
