#pragma once

namespace hone::ir {

enum class Unrolling { Usual, Less, More };

/// An estimate for one thread. It serves only to compare the forms of a variant.
struct ThreadWork {
  double instructions = 0;
  /// The stretches between barriers and waits for global memory.
  double regions = 1;
};

} // namespace hone::ir
