#pragma once

#include "runtime/context.h"
#include "runtime/repeats.h"
#include "runtime/variants/wishes.h"

namespace hone::runtime {

struct RuntimeSettings {
  Policy policy;
  CompilerSettings compiler;
  protocol::Shipment shipment{};
};

/// Sees every launch of the process, and runs a variant in its place where it can. Thread-safe.
///
/// Its functions are those of HoneRuntime.
class Runtime {
public:
  /// `awaitWishes` is WishGranter's.
  explicit Runtime(
      RuntimeSettings settings,
      std::function<std::set<std::string>()> awaitWishes = [] { return std::set<std::string>(); })
      : process_(std::move(settings.policy), std::move(settings.compiler), std::move(settings.shipment)),
        awaitWishes_(std::move(awaitWishes)) {}
  /// The workers' tasks use the other members.
  ~Runtime() { process_.queue.workers().stop(); }

  /// Returns whether CUDA works. The other functions call it themselves.
  bool connect(const HoneProgram &program);

  HoneOutcome launch(const HoneProgram &program, const HoneLaunch &launch);
  void afterAllocation(const HoneProgram &program);
  void afterWait(const HoneProgram &program, cudaError_t status, bool wholeDevice);
  void afterKernelLoad(const HoneProgram &program, const void *hostFunction);
  void afterSetting(const HoneProgram &program, const void *hostFunction, cudaFuncAttribute attribute,
                    int value);
  void afterGraphChange(const HoneProgram &program, cudaGraphExec_t executable, cudaGraph_t graph,
                        bool isUpdate);
  void beforeReset(const HoneProgram &program);
  void unload(const HoneProgram &program);

  /// At exit, while CUDA still works. Later launches are generic. Returns whether `verify` has found a
  /// difference.
  bool finish();

private:
  std::optional<uint64_t> currentContextId() const;
  std::shared_ptr<Context> currentContext(const HoneProgram &program);
  std::shared_ptr<KernelVariants> kernelFor(Context &context, const HoneProgram &program,
                                            const void *hostFunction, Context::Lock &lock);
  bool takeGrantedWishes();
  bool stillHolds(const Repeats::Repeat &repeat, const HoneLaunch &launch) const;
  void forEachContext(const std::function<void(Context &)> &visit);
  void forget(const HoneProgram *program);

  std::optional<DriverApi> driver_;
  std::unique_ptr<Clock> clock_;
  ProcessResources process_;
  const std::function<std::set<std::string>()> awaitWishes_;
  std::once_flag connecting_;
  std::atomic<bool> hasFinished_ = false;
  Repeats repeats_;
  /// For the next two.
  std::mutex mutex_;
  /// By id, which grows with each new context.
  std::map<uint64_t, std::shared_ptr<Context>> contexts_;
  /// Of the contexts that have gone.
  WishesByProgram wishes_;
};

} // namespace hone::runtime
