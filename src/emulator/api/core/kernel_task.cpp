#include "emulator/api/core/kernel_task.h"

#include "emulator/api/core/device.h"
#include "emulator/api/core/launching.h"
#include "emulator/api/core/reporting.h"
#include "emulator/machine/device_runtime.h"
#include "emulator/machine/fault.h"
#include "support/log.h"

namespace hone::emulator {
namespace {

cudaError_t statusOf(Fault::Kind kind) {
  switch (kind) {
  case Fault::Kind::IllegalAddress:
  case Fault::Kind::StackOverflow:
    return cudaErrorIllegalAddress;
  case Fault::Kind::MisalignedAddress:
    return cudaErrorMisalignedAddress;
  case Fault::Kind::InvalidCall:
    return cudaErrorInvalidPc;
  case Fault::Kind::Assertion:
    return cudaErrorAssert;
  case Fault::Kind::IllegalInstruction:
    return cudaErrorIllegalInstruction;
  case Fault::Kind::Deadlock:
    return cudaErrorLaunchTimeout;
  case Fault::Kind::Trap:
    break;
  }
  return cudaErrorLaunchFailure;
}

/// One grid, from its start to its report.
class Grid {
public:
  Grid(const Function &function, const LaunchRequest &request, std::vector<std::byte> arguments,
       DeviceRuntime &runtime)
      : function_(function), context_(function.module.context), arguments_(std::move(arguments)),
        workspace_(request.cooperative ? context_.memory.allocate(workspaceBytes, Allocation::Kind::Variable)
                                       : Allocation{}),
        launch_(describe(request, runtime)), isInGraph_(request.isInGraph), run_(launch_) {}
  Grid(const Grid &) = delete;
  Grid &operator=(const Grid &) = delete;

  /// Also for a grid that has failed, or is cut short by another's failure.
  ~Grid() {
    LaunchOutput output;
    run_.collect(output);
    if (workspace_.start)
      context_.memory.release(workspace_.start);
    reportLaunch(function_, launch_, output, isInGraph_);
    for (const auto &[block, text] : output.printed)
      context_.printed += text;
    if (context_.failure != cudaSuccess)
      context_.flushPrinted();
  }

  Progress takeTurn(Operation &operation) {
    try {
      if (operation.isDeadlocked)
        run_.reportDeadlock();
      const Progress progress = run_.takeTurn(othersWantATurn);
      if (progress == Progress::Stuck && operation.name.empty())
        operation.name = name();
      return progress;
    } catch (const Fault &fault) {
      printNote(fmt::format("{}: {}", name(), fault.what()));
      context_.failure = statusOf(fault.kind);
      return Progress::Finished;
    } catch (const Error &error) {
      giveUp(fmt::format("{}: {}", name(), error.what()));
    }
  }

private:
  static constexpr size_t workspaceBytes = 64;

  std::string name() const { return protocol::identifyEntry(function_.declaration().name).name; }

  Launch describe(const LaunchRequest &request, DeviceRuntime &runtime) {
    const std::optional<ptx::Extent> cluster = clusterOf(function_, request);
    Launch launch{.kernel = *function_.kernel,
                  .device = emulatedDevice(),
                  .memory = context_.memory,
                  .heap = function_.kernel->usesHeap || context_.heapInUse() ? &context_.heap() : nullptr,
                  .grid = extentOf(request.grid),
                  .block = extentOf(request.block),
                  .dynamicSharedBytes = static_cast<uint32_t>(request.dynamicSharedBytes),
                  .parameters = arguments_,
                  // The kernel's limit on shared memory may have been lowered since the launch was checked.
                  .residentBlocks = std::max<uint64_t>(residentBlocksOf(function_, request),
                                                       emulatedDevice().multiprocessors),
                  .gridWorkspace = workspace_.address(),
                  .cluster = cluster.value_or(ptx::Extent{1, 1, 1}),
                  .explicitCluster = cluster.has_value(),
                  .textures = &context_.textures,
                  .runtime = &runtime};
    prepareForReport(launch, context_);
    return launch;
  }

  const Function &function_;
  Context &context_;
  std::vector<std::byte> arguments_;
  const Allocation workspace_;
  const Launch launch_;
  const bool isInGraph_;
  GridRun run_;
};

/// What a grid submits runs after it has ended, in order, each with its own descendants, and tail launches
/// last. But a grid that waits may be waiting for its children, so then they start early.
class LaunchTree final : DeviceRuntime {
public:
  explicit LaunchTree(Module &module) : module_(module), context_(module.context) {}

  void start(const Function &function, const LaunchRequest &request, std::vector<std::byte> arguments) {
    grid_.emplace(function, request, std::move(arguments), static_cast<DeviceRuntime &>(*this));
  }

  Progress takeTurn(Operation &operation) {
    for (std::optional<Clock::time_point> turnStart;;) {
      if (const Progress progress = runGridAndEarlyChildren(operation); progress != Progress::Finished)
        return progress;
      for (std::vector<Step> *submitted : {&tail_, &children_}) {
        std::move(submitted->rbegin(), submitted->rend(), std::back_inserter(stack_));
        submitted->clear();
      }
      if (stack_.empty() || context_.failure != cudaSuccess)
        return Progress::Finished;
      // A kernel may launch itself again and again until the host says otherwise.
      const Clock::time_point now = Clock::now();
      if (!firstStep_)
        firstStep_ = now;
      if (!turnStart)
        turnStart = now;
      if (now - *firstStep_ > longRunningTime && !std::exchange(reportedLongRunning_, true))
        return Progress::LongRunning;
      if (now - *turnStart > shortestTurn && othersWantATurn())
        return Progress::Working;
      takeStep();
    }
  }

private:
  using Clock = std::chrono::steady_clock;
  using Step = std::function<void(LaunchTree &)>;

  Progress runGridAndEarlyChildren(Operation &operation) {
    Progress progress = grid_ ? grid_->takeTurn(operation) : Progress::Finished;
    if (progress == Progress::Finished)
      grid_.reset();
    if (progress >= Progress::LongRunning && !children_.empty() && !earlyChildren_) {
      earlyChildren_ = std::make_unique<LaunchTree>(module_);
      earlyChildren_->children_ = std::exchange(children_, {});
    }
    if (!earlyChildren_ || context_.failure != cudaSuccess)
      return progress;
    const Progress ofChildren = earlyChildren_->takeTurn(operation);
    if (ofChildren == Progress::Finished)
      earlyChildren_.reset();
    if (progress == Progress::LongRunning || ofChildren == Progress::LongRunning)
      return Progress::LongRunning;
    if (!earlyChildren_)
      return grid_ ? Progress::Working : Progress::Finished;
    return grid_ ? std::min(progress, ofChildren) : ofChildren;
  }

  void takeStep() {
    const Step step = std::move(stack_.back());
    stack_.pop_back();
    try {
      step(*this);
    } catch (const Fault &fault) {
      printNote(fault.what());
      context_.failure = statusOf(fault.kind);
    }
  }

  void addStep(Step step, uint64_t stream) {
    // Only device code sees cudaStreamTailLaunch.
    constexpr uint64_t tailLaunchStream = 3;
    const std::lock_guard lock(mutex_);
    (stream == tailLaunchStream ? tail_ : children_).push_back(std::move(step));
  }

  Function &kernelAt(uint64_t address) {
    const std::lock_guard lock(mutex_);
    const Symbol *symbol = module_.program.kernelAt(address);
    require(symbol != nullptr, cudaErrorInvalidDeviceFunction);
    return module_.function(*symbol);
  }

  /// Workers must not take the lock, which the thread that they work for holds.
  static cudaError_t attempt(const auto &action) {
    try {
      action();
      return cudaSuccess;
    } catch (const ApiError &error) {
      return error.code;
    }
  }

  size_t parameterBytes(uint64_t kernel) override {
    size_t bytes = 0;
    attempt([&] { bytes = kernelAt(kernel).kernel->parameterBytes; });
    return bytes;
  }

  cudaError_t launch(const Child &child, std::span<const std::byte> parameters, uint64_t stream) override {
    return attempt([&] {
      const Function &function = kernelAt(child.kernel);
      const LaunchRequest request{{child.grid[0], child.grid[1], child.grid[2]},
                                  {child.block[0], child.block[1], child.block[2]},
                                  child.dynamicSharedBytes};
      validateLaunch(function, request);
      addStep([&function, request, arguments = std::vector(parameters.begin(), parameters.end())](
                  LaunchTree &tree) { tree.start(function, request, arguments); },
              stream);
    });
  }

  void enqueue(std::function<void()> work, uint64_t stream) override {
    addStep([work = std::move(work)](LaunchTree &) { work(); }, stream);
  }

  int device() const override { return context_.device; }
  int deviceCount() const override { return emulator::deviceCount(); }
  cudaFuncCache cachePreference() const override { return context_.cachePreference; }

  cudaError_t attribute(int attribute, int device, int &value) const override {
    return attempt([&] {
      require(attribute > 0 && attribute < cudaDevAttrMax);
      value = deviceAttribute(static_cast<cudaDeviceAttr>(attribute), device);
    });
  }

  cudaError_t limit(int limit, size_t &value) const override {
    for (const auto &[known, setting] : context_.limits)
      if (known == limit) {
        value = setting;
        return cudaSuccess;
      }
    return cudaErrorUnsupportedLimit;
  }

  cudaError_t attributesOf(uint64_t kernel, cudaFuncAttributes &attributes) override {
    return attempt([&] { attributes = kernelAt(kernel).attributes; });
  }

  cudaError_t occupancy(uint64_t kernel, int threads, size_t sharedBytes, int &blocks) override {
    return attempt([&] { blocks = maxActiveBlocks(kernelAt(kernel), threads, sharedBytes); });
  }

  bool setConditional(uint64_t handle, unsigned value) override {
    return attempt([&] { Condition::at(reinterpret_cast<const void *>(handle)).value = value; }) ==
           cudaSuccess;
  }

  const char *describe(cudaError_t status, bool byName) const override {
    return byName ? errorName(status) : errorDescription(status);
  }

  Module &module_;
  Context &context_;
  std::optional<Grid> grid_;
  std::mutex mutex_;
  std::vector<Step> children_, tail_;
  /// What is yet to start, the next last.
  std::vector<Step> stack_;
  std::unique_ptr<LaunchTree> earlyChildren_;
  std::optional<Clock::time_point> firstStep_;
  bool reportedLongRunning_ = false;
};

} // namespace

Task kernelTask(KernelWork launch) {
  return [launch = std::move(launch), tree = std::shared_ptr<LaunchTree>()](Operation &operation) mutable {
    if (!tree) {
      const std::shared_ptr<Function> function = launch.function.lock();
      require(function != nullptr, cudaErrorInvalidResourceHandle);
      tree = std::make_shared<LaunchTree>(function->module);
      tree->start(*function, launch.request, std::move(launch.arguments));
    }
    return tree->takeTurn(operation);
  };
}

} // namespace hone::emulator
