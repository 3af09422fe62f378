#pragma once

#include "emulator/instructions/tile_product.h"

namespace hone::emulator {

/// The A of mma.sp and wgmma.mma_async.sp: half of its elements, and metadata that say where they belong.
struct SparseMatrix {
  Fragment packed;
  Slot metadata;
  /// Which lanes of each four have the metadata.
  unsigned selector;

  /// The metadata are the operand at `position`, and the selector is the next. Gives the product an A of
  /// temporaries.
  static SparseMatrix take(Decoder &decoder, size_t position, Fragment packed, MatrixShape shape,
                           TileProduct &product);
  /// Fills those.
  void expand(const Warp &warp, const TileProduct &product) const;
};

} // namespace hone::emulator
