#pragma once

#include "emulator/api/context.h"

namespace hone::emulator {

struct LaunchRequest {
  dim3 grid;
  dim3 block;
  size_t dynamicSharedBytes = 0;
  cudaStream_t stream = nullptr;
  bool cooperative = false;
  /// In blocks.
  std::optional<ptx::Extent> cluster = std::nullopt;

  /// The runtime's and the driver's launch attributes have one layout.
  void apply(std::span<const cudaLaunchAttribute> attributes);
};

/// Copies the arguments that `pointers` point to into the layout of the kernel's parameters.
std::vector<std::byte> packArguments(const Function &function, void **pointers);

/// Checks the launch as a GPU would, and submits it to its stream. A kernel's own failure shows in later
/// calls.
void launchKernel(Context &context, Function &function, const LaunchRequest &request,
                  std::vector<std::byte> arguments);

unsigned maxClusterBlocks(const Function &function);

/// On one multiprocessor.
int maxActiveBlocks(const Function &function, int threads, size_t dynamicSharedBytes);

} // namespace hone::emulator
