#pragma once

#include "emulator/machine/texture.h"

namespace hone::emulator {

/// A cudaArray_t points to one. Its texels lie in rows, in an allocation that the program has no pointer to.
struct Array {
  Image image;
  cudaChannelFormatDesc format;
  cudaExtent extent;
  unsigned flags;
  /// A level is freed with its mipmap.
  bool isLevel = false;
};

/// A cudaMipmappedArray_t points to one.
struct Mipmap {
  std::vector<Array *> levels;
};

} // namespace hone::emulator
