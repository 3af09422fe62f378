#pragma once

#include "runtime/activity.h"
#include "runtime/compile_queue.h"
#include "runtime/device_kernel.h"
#include "runtime/fact_policy.h"
#include "runtime/overlap.h"

#include <memory>
#include <string_view>
#include <vector>

namespace hone {

/// What the kernels of a context share.
struct Services {
  const DriverApi &driver;
  CompileQueue &queue;
  Activity &activity;
  /// Compile and load at once, whether or not it pays.
  bool eager;
};

/// The variants of one kernel in one context, from wish to loaded code, and the choice among them.
class VariantTable {
public:
  static constexpr size_t maxVariants = 8;

  VariantTable(const Services &services, CUfunction generic, KernelSummary summary, std::string_view image);

  /// The variant to run for this launch, or null for the generic kernel. Its guard has been checked.
  CUfunction choose(const HoneLaunchV1 &launch);

  const DeviceKernel &device() const { return device_; }

private:
  enum class State { Counting, Compiling, Compiled, Loaded, Failed };

  struct Entry {
    State state = State::Counting;
    /// Only the facts are set before it is compiled.
    Variant variant;
    uint64_t launches = 0;
    double work = 0;
    std::shared_ptr<CompileJob> job;
    LoadedVariant loaded;
  };

  Entry *findWanted(Overlap &overlap);
  bool addWanted();
  bool advance(Entry &entry, const HoneLaunchV1 &launch);
  bool pays(Entry &entry, const HoneLaunchV1 &launch) const;
  void collect(Entry &entry);
  void accept(Entry &entry, Variant variant);
  bool canLoad(const HoneLaunchV1 &launch);
  void load(Entry &entry);
  void adoptCached(std::span<const uint64_t> values, Overlap &overlap, const HoneLaunchV1 &launch);
  Entry *bestThatHolds(std::span<const uint64_t> values, Overlap &overlap, const HoneLaunchV1 &launch);
  void reserveVariant();
  void forgetWishes();

  Services services_;
  KernelSummary summary_;
  std::string_view image_;
  std::string name_;
  DeviceKernel device_;
  std::string cacheKey_;
  FactPolicy policy_;
  /// The facts that would suit the current launch best.
  Facts wanted_;
  std::vector<Entry> entries_;
  size_t variantCount_ = 0;
  uint64_t launches_ = 0;
};

} // namespace hone
