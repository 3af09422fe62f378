#include "compiler/workload/lattice.h"

#include <algorithm>
#include <cmath>

namespace hone::workload {

void Lattice::repeat(double stride, double count) {
  if (stride = std::abs(stride); stride > 0 && count > 1)
    dimensions_.insert(std::ranges::upper_bound(dimensions_, stride, {}, &Dimension::stride),
                       {stride, count});
}

double Lattice::units(double bytes) const {
  // Copies of a run that leave no unit out between them make a longer run. Those that go on where others
  // along a shorter stride end make more of those.
  double run = width_, runs = 1;
  Dimension open{0, 1};
  for (const auto &[stride, count] : dimensions_)
    if (open.stride == 0 && stride < run + bytes) {
      run += stride * (count - 1);
    } else if (stride <= open.stride * open.count) {
      open.count += stride * (count - 1) / open.stride;
    } else {
      runs *= open.count;
      open = {stride, count};
    }
  return std::ceil(run / bytes) * runs * open.count;
}

} // namespace hone::workload
