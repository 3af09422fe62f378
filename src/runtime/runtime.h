#pragma once

#include "runtime/variants/kernel_variants.h"

#include <map>
#include <mutex>
#include <optional>
#include <unordered_map>

namespace hone::runtime {

struct RuntimeSettings {
  Policy policy;
  std::filesystem::path jit;
  cache::Cache cache;
  std::chrono::milliseconds compileTimeLimit = std::chrono::seconds(30);
};

/// Sees every launch of the process, and runs a variant in its place where it can. Thread-safe.
class Runtime {
public:
  explicit Runtime(RuntimeSettings settings);

  HoneOutcome launch(const HoneProgram &program, const HoneLaunch &launch);
  void afterDeviceWait(const HoneProgram &program);
  void afterKernelLoad(const HoneProgram &program);
  void unload(const HoneProgram &program);
  void stopCompiling() { queue_.stop(); }

private:
  struct Kernel {
    const HoneProgram *program;
    /// Null if the kernel has no variants.
    std::shared_ptr<KernelVariants> variants;
  };
  /// Each has its own lock: a load may wait for a kernel that waits for a launch on another device.
  struct Context {
    Context(const DriverApi &driver, const Policy &policy) : loader(driver, !policy.loadsOnlyAtSafePoints) {}

    std::mutex mutex;
    bool hasLoadedKernel = false;
    Loader loader;
    Activity activity;
    HostBuffer hostBuffer;
    std::unordered_map<const void *, Kernel> kernels;
  };

  bool connect(const HoneProgram &program);
  std::shared_ptr<Context> currentContext();
  bool isFirstLoad(Context &context, CUstream stream) const;
  Kernel lookUp(const HoneProgram &program, const void *hostFunction, Context &context);

  const Policy policy_;
  CompileQueue queue_;
  std::once_flag connecting_;
  std::optional<DriverApi> driver_;
  std::unique_ptr<Clock> clock_;
  std::mutex contextsMutex_;
  /// By id, which grows with each new context.
  std::map<uint64_t, std::shared_ptr<Context>> contexts_;
};

} // namespace hone::runtime
