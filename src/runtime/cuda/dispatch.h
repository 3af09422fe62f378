#pragma once

#include "protocol/launch_plan.h"
#include "runtime/cuda/clock.h"

#include <algorithm>
#include <span>

namespace hone::runtime {

inline uint64_t volume(const dim3 &shape) { return uint64_t{shape.x} * shape.y * shape.z; }

/// Whether each size is from 1 to its limit.
inline bool isWithin(const dim3 &shape, const dim3 &limit) {
  return shape.x - 1 < limit.x && shape.y - 1 < limit.y && shape.z - 1 < limit.z;
}
inline bool isValidGrid(const dim3 &grid) { return isWithin(grid, {INT32_MAX, 65535, 65535}); }
inline bool isValidBlock(const dim3 &block, int maxThreads) {
  return isWithin(block, {1024, 1024, 64}) && volume(block) <= static_cast<uint64_t>(maxThreads);
}

inline bool hasAttribute(const HoneLaunch &launch, cudaLaunchAttributeID id) {
  return std::ranges::count(std::span(launch.config.attrs, launch.config.numAttrs), id,
                            &cudaLaunchAttribute::id) != 0;
}

inline bool isCooperative(const HoneLaunch &launch) {
  return launch.cooperative || std::ranges::any_of(std::span(launch.config.attrs, launch.config.numAttrs),
                                                   [](const auto &attribute) {
                                                     return attribute.id == cudaLaunchAttributeCooperative &&
                                                            attribute.val.cooperative;
                                                   });
}

struct KernelLaunch {
  CUfunction function = nullptr;
  dim3 grid{};
  dim3 block{};
  size_t sharedBytes = 0;
};

/// Bytes that must be copied on the device before a plan's kernel runs.
struct DeviceCopy {
  CUdeviceptr to, from;
  size_t bytes;
};

struct Dispatch;

/// Makes a launch in the runtime's place, in order to watch over a form that has not been seen to work.
class Check {
public:
  enum class Result { Pending, Passed, Failed };

  virtual ~Check() = default;
  /// Whether the form runs on shadow copies, so that the program gets the generic kernel's result.
  virtual bool shadows() const = 0;
  /// `launch` must be the one that it was prepared for.
  virtual HoneOutcome run(const Dispatch &dispatch, const HoneLaunch &launch) = 0;
  /// It has also failed if it could not be made. A difference has then been reported.
  virtual Result result() = 0;
};

/// A launch plan, worked out for one launch.
struct Dispatch {
  /// None stands for the generic kernel.
  std::array<KernelLaunch, protocol::LaunchPlan::maxKernels> kernels;
  size_t kernelCount = 0;
  std::array<uint64_t, protocol::LaunchPlan::maxArguments> extras{};
  size_t extraCount = 0;
  std::span<const DeviceCopy> copies{};
  /// If set, it counts the whole launches since the plan's counters were cleared. At 0 they are cleared
  /// again.
  uint64_t *made = nullptr;
  /// If set, it is to time the launch.
  Stopwatch *watch = nullptr;
  /// If set, it is to make the launch.
  Check *check = nullptr;
  /// If set, it is to time the generic kernel in a check on shadow copies.
  Stopwatch *genericWatch = nullptr;

  /// Whether the runtime makes the launch, and not the program's own call.
  bool isOurs() const { return kernelCount || watch; }
  /// Whether no other launch may come between working it out and the end of its kernels' launches.
  bool isExclusive() const { return kernelCount > 1 || made || !copies.empty() || check; }
};

} // namespace hone::runtime
