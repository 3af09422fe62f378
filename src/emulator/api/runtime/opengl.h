#pragma once

// Copies between OpenGL's objects and the host's memory, through the program's own OpenGL and its current
// context. Each function leaves OpenGL's state as it was, and throws an ApiError if there is no context or no
// such object.

#include <driver_types.h>

#include <cstddef>
#include <span>

namespace hone::emulator::opengl {

void requireContext();

size_t sizeOfBuffer(unsigned buffer);
void readBuffer(unsigned buffer, std::span<std::byte> to);
void writeBuffer(unsigned buffer, std::span<const std::byte> from);

/// The first level of a two-dimensional texture.
struct Texture {
  /// Throws an Error for other kinds of image.
  Texture(unsigned name, unsigned target);

  /// With no gaps between rows.
  void read(std::byte *to) const;
  void write(const std::byte *from) const;

  unsigned name, target;
  int width = 0, height = 0;
  cudaChannelFormatDesc channels{};
  /// OpenGL's words for those.
  unsigned format = 0, type = 0;
};

} // namespace hone::emulator::opengl
