#include "runtime/runtime.h"

#include "gpu/toolkit.h"
#include "protocol/naming.h"
#include "runtime/variants/embedded_kernels.h"
#include "support/error.h"
#include "support/log.h"

#include <algorithm>
#include <utility>

namespace hone::runtime {
namespace {

/// Each cudaDeviceReset makes a new context; the oldest are forgotten.
constexpr size_t maxContexts = 32;

/// The toolkit that built the generic kernel, unless the program has moved to a machine without it.
std::string toolkitFor(const protocol::KernelSummary &summary) {
  std::error_code ignored;
  const bool present = std::filesystem::exists(gpu::Toolkit{summary.toolkitRoot}.tool("ptxas"), ignored);
  return present ? summary.toolkitRoot : gpu::Toolkit::find().root.string();
}

} // namespace

Runtime::Runtime(RuntimeSettings settings)
    : policy_(std::move(settings.policy)),
      queue_(std::move(settings.jit), std::move(settings.cache), settings.compileTimeLimit) {}

bool Runtime::connect(const HoneProgram &program) {
  std::call_once(connecting_, [&] {
    try {
      queue_.setProgram(identityOf(program));
      driver_.emplace(program);
      clock_ = Clock::of(*driver_);
    } catch (const Error &error) {
      log("no variants: {}", error.what());
    }
  });
  return driver_.has_value();
}

std::shared_ptr<Runtime::Context> Runtime::currentContext() {
  CUcontext handle = nullptr;
  unsigned long long id = 0;
  if (driver_->ctxGetCurrent(&handle) != CUDA_SUCCESS || !handle ||
      driver_->ctxGetId(handle, &id) != CUDA_SUCCESS)
    return nullptr;
  std::unique_lock lock(contextsMutex_);
  if (const auto known = contexts_.find(id); known != contexts_.end())
    return known->second;
  if (contexts_.size() == maxContexts)
    contexts_.erase(contexts_.begin());
  auto context = contexts_[id] = std::make_shared<Context>(*driver_, policy_);
  const std::lock_guard contextLock(context->mutex);
  lock.unlock();
  context->loader.atSafePoint([this, &self = *context] {
    if (policy_.data != DataPolicy::Off)
      self.hostBuffer.allocate(*driver_);
    if (policy_.guesses)
      preloadCachedKernels(self.loader, queue_.cache());
  });
  return context;
}

/// Whether CUDA has just loaded the context's first kernel, which is a safe point: loading its module waits
/// as we would. That may have been loaded earlier, for a variable, so the streams get a moment to run dry.
bool Runtime::isFirstLoad(Context &context, CUstream stream) const {
  CUmoduleLoadingMode mode = CU_MODULE_EAGER_LOADING;
  if (std::exchange(context.hasLoadedKernel, true) || driver_->moduleGetLoadingMode(&mode) != CUDA_SUCCESS ||
      mode != CU_MODULE_LAZY_LOADING)
    return false;
  const RelaxedCapture relaxed(*driver_);
  const auto isEmpty = [&](CUstream asked) {
    return isCapturing(*driver_, asked) || driver_->streamQuery(asked) == CUDA_SUCCESS;
  };
  return pollUntil(std::chrono::milliseconds(20),
                   [&] { return isEmpty(stream) && isEmpty(CU_STREAM_LEGACY); });
}

Runtime::Kernel Runtime::lookUp(const HoneProgram &program, const void *hostFunction, Context &context) {
  Kernel kernel{.program = &program, .variants = nullptr};
  std::string name = fmt::format("the kernel at {}", hostFunction);
  try {
    if (!isEmbedded(program, hostFunction))
      fail("it was not compiled with specialisation, or is in another library");
    cudaFunction_t generic = nullptr;
    if (program.getFuncBySymbol(&generic, hostFunction) != cudaSuccess)
      fail("CUDA cannot load it");

    const unsigned arch = driver_->attribute(generic, CU_FUNC_ATTRIBUTE_PTX_VERSION);
    auto [summary, image, doubt] = findEmbedded(program, hostFunction, arch);
    name = protocol::identifyEntry(summary.name).name;
    if (!doubt.empty())
      fail("{}", doubt);
    if (!summary.refusal.empty())
      fail("{}", summary.refusal);
    summary.toolkitRoot = toolkitFor(summary);
    kernel.variants =
        std::make_shared<KernelVariants>(ContextResources{policy_, *driver_, *clock_, queue_, context.loader,
                                                          context.activity, context.hostBuffer},
                                         generic, std::move(summary), image);
  } catch (const Error &error) {
    log("{}: stays generic: {}", name, error.what());
  }
  return kernel;
}

HoneOutcome Runtime::launch(const HoneProgram &program, const HoneLaunch &launch) {
  if (!connect(program))
    return HoneOutcome::Declined;
  std::shared_ptr<Context> context = currentContext();
  // A thread's first runtime call gives it its context. If this one fails, the launch will too.
  if (cudaFunction_t ignored = nullptr; !context && isEmbedded(program, launch.hostFunction) &&
                                        program.getFuncBySymbol(&ignored, launch.hostFunction) == cudaSuccess)
    context = currentContext();
  if (!context)
    return HoneOutcome::Declined;

  std::unique_lock lock(context->mutex);
  auto known = context->kernels.find(launch.hostFunction);
  if (known == context->kernels.end()) {
    // CUDA loads the generic kernel now, and may wait for the device.
    lock.unlock();
    Kernel kernel = lookUp(program, launch.hostFunction, *context);
    lock.lock();
    known = context->kernels.try_emplace(launch.hostFunction, std::move(kernel)).first;
  }
  const std::shared_ptr<KernelVariants> variants = known->second.variants;
  std::optional<Loader::SafePoint> safePoint;
  if (isFirstLoad(*context, launch.config.stream))
    safePoint.emplace(context->loader);
  context->activity.noteThread();
  // A graph's arguments can be changed after the guard has seen them.
  const Dispatch dispatch =
      variants && !isCapturing(*driver_, launch.config.stream) ? variants->choose(launch) : Dispatch();
  context->activity.noteStream(launch.config.stream);
  safePoint.reset();
  // A launch blocks while the device's queue is full, and other threads must get past meanwhile. But none
  // may come between the kernels of a plan.
  if (!dispatch.isExclusive())
    lock.unlock();
  return dispatch.isOurs() ? variants->generic().launch(dispatch, launch) : HoneOutcome::Declined;
}

void Runtime::afterDeviceWait(const HoneProgram &program) {
  const std::shared_ptr<Context> context = connect(program) ? currentContext() : nullptr;
  if (!context)
    return;
  // Another thread may have launched since. A load would then wait for its kernel and hold up its next
  // launch, which the program's own wait does not.
  if (const std::unique_lock lock(context->mutex, std::try_to_lock); lock && context->activity.isOnlyThread())
    const Loader::SafePoint safePoint(context->loader);
}

void Runtime::afterKernelLoad(const HoneProgram &program) {
  if (const std::shared_ptr<Context> context = connect(program) ? currentContext() : nullptr)
    if (const std::unique_lock lock(context->mutex, std::try_to_lock);
        lock && isFirstLoad(*context, CU_STREAM_LEGACY))
      const Loader::SafePoint safePoint(context->loader);
}

void Runtime::unload(const HoneProgram &program) {
  const std::lock_guard lock(contextsMutex_);
  for (const auto &[id, context] : contexts_) {
    const std::lock_guard contextLock(context->mutex);
    // Another library may be mapped at the same addresses.
    std::erase_if(context->kernels, [&](const auto &kernel) { return kernel.second.program == &program; });
  }
}

} // namespace hone::runtime
