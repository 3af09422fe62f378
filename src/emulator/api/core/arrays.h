#pragma once

#include "emulator/machine/texture.h"

namespace hone::emulator {

class Context;

/// A cudaArray_t points to one. Its texels lie in rows, in an allocation that the program has no pointer to.
struct Array {
  Context &context;
  Image image;
  cudaChannelFormatDesc format;
  cudaExtent extent;
  unsigned flags;
  /// It is freed with its mipmap or graphics resource.
  bool hasOwner = false;
};

/// Throws an ApiError if a GPU would refuse it.
Array *makeArray(Context &context, const cudaChannelFormatDesc &format, const cudaExtent &extent,
                 unsigned flags);

/// A cudaMipmappedArray_t points to one.
struct Mipmap {
  Context &context;
  std::vector<Array *> levels;
};

} // namespace hone::emulator
