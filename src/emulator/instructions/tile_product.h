#pragma once

// The arithmetic that mma, wmma and wgmma share.

#include "emulator/instructions/matrix_fragments.h"

namespace hone::emulator {

/// D = A × B + C. Floating-point products are summed in double precision, in the order of k, and rounded
/// once; that is what the ISA says for f64.
struct TileProduct {
  Fragment d, a, b, c;
  bool saturates = false;
  /// For single bits: `xor` rather than `and`.
  bool differs = false;
  bool negates = false;
  /// Of a sparse A: a fragment like it, whose elements are 0 where A has none. Those take no part, even if
  /// B's is infinite.
  std::optional<Fragment> present{};

  /// Refuses fragments that do not fit together.
  void validate(const Decoder &decoder) const;
  /// Unless `addsC`, it is only A × B.
  void run(Warp &warp, bool addsC = true) const;
};

} // namespace hone::emulator
