#pragma once

#include <llvm/ADT/SmallVector.h>

namespace hone::workload {

/// The bytes that an access reaches as several indices run through their values: `width` bytes, repeated
/// along each of some strides. Its sizes are exact for tiles and rows that neither interleave nor straddle a
/// unit, and near enough otherwise.
class Lattice {
public:
  explicit Lattice(double width) : width_(width) {}

  void repeat(double stride, double count);
  /// The aligned units of so many bytes that it touches.
  double units(double bytes) const;

private:
  struct Dimension {
    double stride, count;
  };

  double width_;
  /// By rising stride.
  llvm::SmallVector<Dimension, 8> dimensions_;
};

} // namespace hone::workload
