#pragma once

#include "runtime/cuda/activity.h"
#include "runtime/cuda/device_kernel.h"
#include "runtime/cuda/host_buffer.h"
#include "runtime/variants/compile_queue.h"

namespace hone::runtime {

/// What the kernels of one context share.
struct ContextResources {
  const Policy &policy;
  const DriverApi &driver;
  const Clock &clock;
  CompileQueue &queue;
  Loader &loader;
  const Activity &activity;
  HostBuffer &hostBuffer;
};

/// The real compiler, cache and device, for one kernel in one context.
class KernelBackend final : Compiler, Archive, Device {
public:
  /// Throws an Error if a variant could not share the generic kernel's state.
  KernelBackend(const ContextResources &context, CUfunction generic, protocol::KernelSummary summary,
                std::string_view image);

  const ContextResources context;
  const protocol::KernelSummary summary;
  const DeviceKernel generic;
  const Backend backend;

private:
  std::shared_ptr<CompileResult> compile(protocol::Round round, protocol::Assumptions assumed,
                                         const LaunchView &view) override;

  std::optional<protocol::Variant> findVariant(const protocol::Facts &facts) override;
  std::vector<protocol::Variant> recentVariants(VariantKind kind) override;
  void noteUse(const protocol::Assumptions &assumed) override;
  void removeVariant(const protocol::Assumptions &assumed) override;
  std::optional<protocol::TunedForms> findTunedForms(const protocol::Assumptions &assumed) override;
  std::optional<protocol::Verdict> findVerdict(const protocol::Assumptions &assumed) override;
  void store(protocol::Verdict verdict) override;

  std::unique_ptr<DevicePlan> prepare(protocol::LaunchPlan plan) override;
  bool mayBeTimed() const override;

  /// The cache's key for one purpose. Nothing if such entries stay off the disk.
  std::optional<std::string> keyFor(VariantKind kind, std::string_view purpose = {}) const;
  std::string clockName() const;
  const cache::Cache &cache() const { return context.queue.cache(); }

  const std::string_view image_;
  const std::string kernelKey_;
};

/// Has the kernels loaded that earlier runs of the program have used, as there may be no later safe point.
void preloadCachedKernels(Loader &loader, const cache::Cache &cache);

} // namespace hone::runtime
