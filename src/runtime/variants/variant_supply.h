#pragma once

#include "runtime/cuda/activity.h"
#include "runtime/cuda/host_buffer.h"
#include "runtime/cuda/loader.h"
#include "runtime/variants/compile_queue.h"
#include "runtime/variants/device_kernel.h"

#include <memory>
#include <string_view>

namespace hone::runtime {

/// What the kernels of a context share.
struct Services {
  const DriverApi &driver;
  CompileQueue &queue;
  Loader &loader;
  Activity &activity;
  HostBuffer &hostBuffer;
  /// Compile and load at once, whether or not it pays.
  bool eager;
  DataPolicy data;
  /// The form that variants take where they have it; empty if the clock decides.
  std::string form;

  /// Asks once or, in eager mode, for a while. Even there it cannot wait for good: the stream may be waiting
  /// for something that the program does after this launch.
  template <class Condition> bool poll(Condition holds) const {
    return pollUntil(std::chrono::seconds(eager ? 1 : 0), holds);
  }
};

/// A variant on its way to the device.
struct Candidate {
  enum class State { Counting, Compiling, Compiled, Loaded, Failed };

  State state = State::Counting;
  /// Only the facts are set before it is compiled.
  protocol::Variant variant;
  std::shared_ptr<CompileJob> job;
  std::shared_ptr<const Loader::Module> module;
  LoadedVariant loaded;

  bool hasCode() const { return state == State::Compiled || state == State::Loaded; }
};

/// Has the variants of one kernel compiled, and loads them into one context.
class VariantSupply {
public:
  VariantSupply(const Services &services, CUfunction generic, protocol::KernelSummary summary,
                std::string_view image);

  /// Starts the compile; in eager mode it also waits. Without a `cacheKey` the result is not stored.
  void order(Candidate &candidate, const LaunchView &view, const std::string &cacheKey,
             protocol::TableBytes snapshot = {}) const;
  /// The same for a variant's tuned forms.
  std::shared_ptr<CompileJob> orderTunedForms(const protocol::Facts &facts, const LaunchView &view,
                                              const std::string &cacheKey) const;
  /// Takes the compile's result, if there is one by now.
  void collect(Candidate &candidate) const;
  void takeFromCache(Candidate &candidate, protocol::Variant variant) const;

  /// Has it loaded if it is compiled, which may take until a safe point. Returns whether its state changed.
  bool load(Candidate &candidate) const;

  const Services services;
  const protocol::KernelSummary summary;
  /// For the log.
  const std::string name;
  const DeviceKernel device;
  const std::string kernelKey;

private:
  protocol::VariantRequest requestFor(const protocol::Facts &facts, const LaunchView &view) const;
  std::shared_ptr<CompileJob> submit(protocol::VariantRequest request, const std::string &cacheKey) const;
  void accept(Candidate &candidate, protocol::Variant variant) const;

  std::string_view image_;
};

} // namespace hone::runtime
