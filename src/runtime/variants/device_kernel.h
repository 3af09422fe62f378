#pragma once

#include "runtime/cuda/loader.h"
#include "runtime/cuda/stopwatch.h"
#include "runtime/guards/launch_view.h"

#include <vector>

namespace hone::runtime {

/// A variant in one context.
struct LoadedVariant {
  CUfunction function = nullptr;
  int maxThreads = 0;
  int registers = 0;
  int localBytes = 0;
  /// As last copied from the generic kernel.
  int maxDynamicShared = -1;
  int carveout = -2;
  int clusterWidth = 0;
};

/// What to launch in the generic kernel's place.
struct Choice {
  /// Null for the generic kernel itself.
  CUfunction function = nullptr;
  /// The other part of a split kernel, and its grid if that is not the launch's.
  CUfunction second = nullptr;
  unsigned secondBlocks = 0;
  /// By which the grid shrinks.
  protocol::Coarsening coarsening{};
  /// If set, it counts the launches that were really made.
  uint64_t *made = nullptr;
  /// If set, it is to time the launch.
  Stopwatch *watch = nullptr;
  /// The last parameters: those for tables, or for a list of threads.
  std::array<uint64_t, std::max(1 + protocol::maxWindows, protocol::listParameters)> extras{};
  size_t extraCount = 0;

  /// Whether the runtime makes the launch, and not the program's own call.
  bool isOurs() const { return function || watch; }
  void add(uint64_t extra) { extras.at(extraCount++) = extra; }
};

/// The generic kernel in one context: it launches variants in its place.
class DeviceKernel {
public:
  /// Throws an Error if a variant could not share its state.
  DeviceKernel(const DriverApi &driver, CUfunction generic, const protocol::KernelSummary &summary);

  CUdevice ordinal() const { return ordinal_; }
  unsigned deviceArch() const { return deviceArch_; }
  int multiprocessors() const { return multiprocessors_; }
  bool mayWait() const { return mayWait_; }
  int localBytes() const { return localBytes_; }
  /// Of a block of the launch, static and dynamic.
  uint64_t sharedBytes(const HoneLaunch &launch) const;
  /// In the order of the summary.
  std::span<const AddressRange> variables() const { return variables_; }

  /// Whether the generic kernel would be launched. If not, it must be, to give the program its error.
  bool accepts(const HoneLaunch &launch) const;

  /// Throws an Error if the driver has refused it, or its launch would wait for the device.
  LoadedVariant adopt(const Loader::Module &module) const;

  /// Gives the variant the attributes that the program has set since, and says whether it fits the launch.
  bool prepare(LoadedVariant &variant, const HoneLaunch &launch) const;

  /// How many of the launch's blocks the device holds at once.
  uint64_t residentBlocks(CUfunction function, const HoneLaunch &launch) const;

  HoneOutcome launch(const Choice &choice, const HoneLaunch &launch) const;

private:
  bool launchPart(CUfunction variant, const HoneLaunch &launch) const;
  HoneOutcome launchSecond(const Choice &choice, HoneLaunch launch) const;
  bool copyAttribute(CUfunction_attribute attribute, LoadedVariant &variant, int &copied) const;
  bool copyClusterShape(LoadedVariant &variant) const;
  bool keepsResidency(const LoadedVariant &variant, const HoneLaunch &launch) const;

  const DriverApi &driver_;
  CUfunction generic_;
  uint32_t parameterCount_;
  bool mayWait_;
  CUdevice ordinal_ = 0;
  unsigned deviceArch_;
  int multiprocessors_;
  int maxThreads_;
  int registers_;
  int localBytes_;
  std::vector<AddressRange> variables_;
};

} // namespace hone::runtime
