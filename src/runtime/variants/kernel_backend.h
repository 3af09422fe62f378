#pragma once

#include "runtime/checks/checker.h"
#include "runtime/variants/kernel_archive.h"

namespace hone::runtime {

/// The real compiler and device, for one kernel in one context.
class KernelBackend final : Compiler, Device, CheckObserver {
public:
  /// Throws an Error if a variant could not share the generic kernel's state, or one has failed before.
  KernelBackend(ContextResources &context, CUfunction generic, protocol::KernelSummary summary,
                std::string_view image);

  bool isRetired() const override { return isRetired_; }
  /// The kernel has no variants from now on, in this run or a later one.
  void retire(const std::string &reason);
  /// Writes a line to the log, unless it has done so before.
  void explain(std::string_view what, std::string_view why);

  ContextResources &context;
  const protocol::KernelSummary summary;
  DeviceKernel generic;
  KernelArchive archive;
  const Backend backend;

private:
  protocol::CompileRequest requestFor(const LaunchView &view) const;
  std::shared_ptr<CompileResult> compile(protocol::Round round, protocol::Assumptions assumed,
                                         const LaunchView &view) override;
  protocol::Wish wishFor(LaunchView &view) override;

  std::unique_ptr<DevicePlan> prepare(protocol::LaunchPlan plan) override;
  bool mayBeTimed() const override;
  std::unique_ptr<Check> prepareCheck(const protocol::Variant &variant, LaunchView &view,
                                      bool aside) override;
  bool canCheck() override { return context.comparer.load(); }
  bool await(const std::function<bool()> &isDone) override;
  void noteChange() override { ++context.process.changes; }

  void noteStart() override { context.process.probation.begin(archive.keys.kernel); }
  void noteEnd() override { context.process.probation.end(archive.keys.kernel); }
  void noteDifference(const std::string &where, bool isCertain) override;

  const std::string_view image_;
  bool isRetired_ = false, hasOtherWriters_ = false;
  std::set<std::string> explained_;
};

} // namespace hone::runtime
