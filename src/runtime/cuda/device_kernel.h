#pragma once

#include "protocol/kernel_summary.h"

#include "runtime/cuda/dispatch.h"
#include "runtime/cuda/loader.h"
#include "runtime/cuda/memory_map.h"

#include <span>

namespace hone::runtime {

/// A plan's kernel in one context.
struct LoadedKernel {
  CUfunction function = nullptr;
  int maxThreads = 0;
  int registers = 0;
  int localBytes = 0;
  /// These four are as they were last set.
  int maxDynamicShared = -1;
  int carveout = -2;
  int clusterWidth = 0;
  CUfunc_cache cacheConfig = CU_FUNC_CACHE_PREFER_NONE;
};

/// Throws an Error if the kernel's module does not give it.
AddressRange variableOf(const DriverApi &driver, CUfunction kernel, const std::string &name);

/// The generic kernel in one context: it launches plans in its place.
class DeviceKernel {
public:
  /// Throws an Error if a variant could not share its state.
  DeviceKernel(const DriverApi &driver, CUfunction generic, const protocol::KernelSummary &summary);

  const DriverApi &driver() const { return driver_; }
  CUfunction function() const { return generic_; }
  /// Whether the source or the program has given it a shape of clusters.
  bool hasClusterShape() const {
    return deviceArch_ >= 90 && driver_.attribute(generic_, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH) != 0;
  }
  CUdevice ordinal() const { return ordinal_; }
  unsigned deviceArch() const { return deviceArch_; }
  unsigned multiprocessors() const { return multiprocessors_; }
  int localBytes() const { return localBytes_; }
  /// In the order of the summary.
  std::span<const AddressRange> variables() const { return variables_; }

  /// Whether the generic kernel would be launched. If not, it must be, to give the program its error.
  bool accepts(const HoneLaunch &launch) const;
  /// Throws an Error if the driver has refused it, or its launch would wait for the device.
  LoadedKernel adopt(const Loader::Module &module) const;
  /// Gives the kernel the attributes that the program has set since, and says whether it can be launched as
  /// `planned` for the program's `launch`.
  bool prepare(LoadedKernel &kernel, const KernelLaunch &planned, const HoneLaunch &launch) const;
  /// How many of its blocks the device holds at once.
  uint64_t residentBlocks(const KernelLaunch &planned) const;

  /// CUDA has no call that would tell it.
  void noteCacheConfig(CUfunc_cache config) { cacheConfig_ = config; }

  /// The program's arguments, and after them the plan's.
  std::vector<void *> argumentsOf(const Dispatch &dispatch, const HoneLaunch &launch) const;
  /// It leaves the dispatch's check to the caller.
  HoneOutcome launch(const Dispatch &dispatch, const HoneLaunch &launch) const;

private:
  KernelLaunch asGeneric(const HoneLaunch &launch) const;
  bool launchKernel(const KernelLaunch &planned, void **arguments, const HoneLaunch &launch) const;
  bool setAttribute(CUfunction_attribute attribute, int value, CUfunction function, int &current) const;
  bool copyAttribute(CUfunction_attribute attribute, CUfunction function, int &current) const;
  bool copyClusterShape(LoadedKernel &kernel, const HoneLaunch &launch) const;
  bool copyCacheConfig(LoadedKernel &kernel) const;
  bool allowShared(LoadedKernel &kernel, size_t planned, size_t programs) const;
  bool keepsResidency(const LoadedKernel &kernel, const KernelLaunch &planned,
                      const HoneLaunch &launch) const;

  const DriverApi &driver_;
  CUfunction generic_;
  uint32_t parameterCount_;
  bool mayWait_;
  CUdevice ordinal_ = 0;
  unsigned deviceArch_;
  unsigned multiprocessors_;
  int maxThreads_;
  int registers_;
  int localBytes_;
  std::vector<AddressRange> variables_;
  CUfunc_cache cacheConfig_ = CU_FUNC_CACHE_PREFER_NONE;
};

} // namespace hone::runtime
