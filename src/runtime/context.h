#pragma once

#include "runtime/graphs.h"

#include <future>
#include <unordered_map>

namespace hone::runtime {

using WishesByProgram = std::map<const HoneProgram *, std::vector<protocol::Wish>>;

/// The runtime's part of one CUDA context. All its functions need its lock.
class Context {
public:
  using Lock = std::unique_lock<std::mutex>;

  /// It must be the current one.
  Context(ProcessResources &process, const DriverApi &driver, const Clock &clock, uint64_t id);

  const uint64_t id;
  /// Each has its own: a load may wait for a kernel that waits for a launch on another device.
  std::mutex mutex;

  const Activity &activity() const { return resources_.device.activity; }
  bool knows(const void *hostFunction) const { return kernels_.contains(hostFunction); }
  /// Null if the kernel has no variants. The first call lets go of the lock, as CUDA may wait for the device.
  std::shared_ptr<KernelVariants> kernelFor(const HoneProgram &program, const void *hostFunction, Lock &lock);

  /// Has all that the cache holds for the program loaded at the next safe point.
  void preload();

  Choice choose(KernelVariants *kernel, const HoneLaunch &launch, uint64_t launches);
  void afterAllocation();
  /// Returns whether that has changed it: some programs set the same before each launch.
  bool noteSetting(const void *hostFunction, cudaFuncAttribute attribute, int value) {
    const auto [setting, isNew] = settings_.try_emplace({hostFunction, attribute}, value);
    return std::exchange(setting->second, value) != value || isNew;
  }
  void afterKernelLoad();
  void afterWait(bool wholeDevice);
  void afterGraphChange(const HoneProgram &program, CUgraphExec executable, CUgraph graph, bool isUpdate);
  void afterFault();

  /// While it is current, and about to end: takes the last results.
  void finish();
  /// A pool outlives a reset.
  void freeMemory() { resources_.device.memory.freeAll(); }
  /// Forgets the kernels of one program, or of all, and leaves what they have not got to the next run.
  void forget(const HoneProgram *program, WishesByProgram &wishes);

private:
  struct Kernel {
    const HoneProgram *program;
    std::shared_ptr<KernelVariants> variants{};
    bool mayWait = false;
  };

  bool hasRoomForSelfTest() const;
  void advanceSelfTest(std::chrono::seconds waitLimit = {});
  Kernel lookUp(const HoneProgram &program, const void *hostFunction);
  bool isFirstLoad(CUstream stream);
  void makeSafePoint();
  bool settle();

  const DriverApi &driver_;
  const Policy &policy_;
  CUdevice ordinal_;
  ContextResources resources_;
  std::future<protocol::SelfTest> selfTest_;
  std::optional<GraphSpecializer> graphs_;
  bool hasLoadedKernel_ = false;
  std::unordered_map<const void *, Kernel> kernels_;
  std::unordered_map<CUfunction, KernelVariants *> byGeneric_;
  std::map<std::pair<const void *, cudaFuncAttribute>, int> settings_;
  /// Those with checks or trials under way.
  std::set<KernelVariants *> unsettled_;
};

} // namespace hone::runtime
