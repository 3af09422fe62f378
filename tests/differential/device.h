#pragma once

// Memory and launches. device.cu has them for CUDA, and host_cuda.cpp for the host compiler.

#include <cstddef>

struct CUstream_st;

/// How a launch reaches the device. No route changes its results.
enum class Route {
  plain,
  stream,
  /// It is captured, and updates the graph of the last such launch if it can.
  graph,
  /// A kernel in another stream waits until the launch has returned.
  besideWait,
  /// A kernel in the same stream does so, and the launch's input is only copied in behind that.
  behindWait,
};

namespace device {

void *allocate(std::size_t bytes);
void release(void *memory);
void copy(const void *to, const void *from, std::size_t bytes);

CUstream_st *beginLaunch(Route route, const void *input, std::size_t bytes);
/// Waits for the launch. Returns false if it was refused for its registers.
bool endLaunch();

} // namespace device
