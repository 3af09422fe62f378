#pragma once

#include "runtime/driver_api.h"
#include "variant/messages.h"

#include <vector>

namespace hone {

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

/// The generic kernel in one context: it loads variants beside itself, and launches them in its place.
class DeviceKernel {
public:
  /// Throws an Error if a variant could not share its state.
  DeviceKernel(const DriverApi &driver, CUfunction generic, const KernelSummary &summary);

  unsigned deviceArch() const { return deviceArch_; }
  int localBytes() const { return localBytes_; }

  /// Whether the generic kernel would be launched. If not, it must be, to give the program its error.
  bool accepts(const HoneLaunchV1 &launch) const;

  /// May wait for all work in the context. Throws an Error if the driver refuses.
  LoadedVariant load(const Variant &variant) const;

  /// Gives the variant the attributes that the program has set since, and says whether it fits the launch.
  bool prepare(LoadedVariant &variant, const HoneLaunchV1 &launch) const;

  bool launch(CUfunction variant, const HoneLaunchV1 &launch) const;

private:
  bool copyAttribute(CUfunction_attribute attribute, LoadedVariant &variant, int &copied) const;
  bool copyClusterShape(LoadedVariant &variant) const;
  bool keepsResidency(const LoadedVariant &variant, const HoneLaunchV1 &launch) const;

  const DriverApi &driver_;
  CUfunction generic_;
  uint32_t parameterCount_;
  bool mayWait_;
  unsigned deviceArch_;
  int multiprocessors_;
  int maxThreads_;
  int registers_;
  int localBytes_;
  std::vector<CUdeviceptr> variables_;
};

inline uint64_t volume(const dim3 &shape) { return uint64_t{shape.x} * shape.y * shape.z; }

} // namespace hone
