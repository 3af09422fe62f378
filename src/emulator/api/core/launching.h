#pragma once

#include "emulator/api/core/context.h"

namespace hone::emulator {

/// The program's arguments: pointers to each, or else `extra`, which names a buffer that holds them all.
struct Arguments {
  void **pointers = nullptr;
  void **extra = nullptr;
};

/// Checks the launch as a GPU would, and copies its arguments. `handle` is what the program named the kernel
/// by.
KernelWork launchOf(Function &function, const void *handle, LaunchRequest request, Arguments arguments,
                    std::span<const cudaLaunchAttribute> attributes = {});

/// Throws an ApiError if a GPU would refuse it.
void validateLaunch(const Function &function, const LaunchRequest &request);

/// To the request's stream. A kernel's own failure shows in later calls.
void submit(Context &context, KernelWork launch);

/// From the launch or else the kernel; the two must agree.
std::optional<ptx::Extent> clusterOf(const Function &function, const LaunchRequest &request);

inline ptx::Extent extentOf(const dim3 &size) { return {size.x, size.y, size.z}; }

/// On the whole device.
uint64_t residentBlocksOf(const Function &function, const LaunchRequest &request);

unsigned maxClusterBlocks(const Function &function);

/// On one multiprocessor.
int maxActiveBlocks(const Function &function, int threads, size_t dynamicSharedBytes);

} // namespace hone::emulator
