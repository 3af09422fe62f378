#include "runtime/runtime.h"

#include "runtime/variants/embedded_kernels.h"
#include "support/error.h"
#include "support/log.h"

namespace hone::runtime {

/// A reset that Hone does not see leaves a context behind; the oldest are forgotten.
constexpr size_t maxContexts = 32;

bool Runtime::connect(const HoneProgram &program) {
  std::call_once(connecting_, [&] {
    try {
      process_.queue.setProgram(identityOf(program));
      driver_.emplace(program);
      clock_ = Clock::of(*driver_);
      // A program that waits for its compiles would not let the emulator's clock go on.
      if (!process_.policy.waitsForCompiler)
        process_.queue.setHostClock(driver_->hostTime);
    } catch (const Error &error) {
      log("no variants: {}", error.what());
    }
  });
  return driver_ && !hasFinished_;
}

std::optional<uint64_t> Runtime::currentContextId() const {
  CUcontext handle = nullptr;
  unsigned long long id = 0;
  // NVIDIA's tools would report the second call's error.
  return driver_->ctxGetCurrent(&handle) == CUDA_SUCCESS && handle &&
                 driver_->ctxGetId(handle, &id) == CUDA_SUCCESS
             ? std::optional(id)
             : std::nullopt;
}

/// Returns whether there are any.
bool Runtime::takeGrantedWishes() {
  const std::set<std::string> keys = awaitWishes_();
  for (const std::string &key : keys)
    process_.queue.cache().noteUse(key);
  return !keys.empty();
}

std::shared_ptr<Context> Runtime::currentContext(const HoneProgram &program) {
  const std::optional<uint64_t> id = connect(program) ? currentContextId() : std::nullopt;
  if (!id)
    return nullptr;
  std::unique_lock lock(mutex_);
  if (const auto known = contexts_.find(*id); known != contexts_.end())
    return known->second;
  auto context = std::make_shared<Context>(process_, *driver_, *clock_, *id);
  if (contexts_.size() == maxContexts)
    contexts_.erase(contexts_.begin());
  contexts_[*id] = context;
  const std::lock_guard contextLock(context->mutex);
  lock.unlock();
  takeGrantedWishes();
  context->preload();
  return context;
}

std::shared_ptr<KernelVariants> Runtime::kernelFor(Context &context, const HoneProgram &program,
                                                   const void *hostFunction, Context::Lock &lock) {
  // A library that was opened late has wishes of its own.
  if (!context.knows(hostFunction) && takeGrantedWishes())
    context.preload();
  return context.kernelFor(program, hostFunction, lock);
}

bool Runtime::stillHolds(const Repeats::Repeat &repeat, const HoneLaunch &launch) const {
  const Choice &choice = repeat.choice;

  unsigned long long context = 0;
  return !choice.dispatch.isOurs() ||
         (driver_->ctxGetId(nullptr, &context) == CUDA_SUCCESS && context == repeat.context &&
          !(choice.missFlag && *choice.missFlag) && !isCapturing(*driver_, launch.config.stream) &&
          std::ranges::all_of(choice.reliances, [&](const Allocation &allocation) {
            return allocationAt(*driver_, allocation.range.begin) == allocation;
          }));
}

HoneOutcome Runtime::launch(const HoneProgram &program, const HoneLaunch &launch) {
  const auto [repeat, launches] = repeats_.find(launch, process_.changes);
  if (repeat && stillHolds(*repeat, launch)) {
    if (!repeat->choice.dispatch.isOurs())
      return HoneOutcome::Declined;
    repeat->kernel->noteVariantLaunch(*repeat->activity);
    return repeat->kernel->generic().launch(repeat->choice.dispatch, launch);
  }

  std::shared_ptr<Context> context = currentContext(program);
  // A thread's first runtime call gives it its context. If this one fails, the launch will too.
  if (cudaFunction_t ignored = nullptr; !context && connect(program) &&
                                        isEmbedded(program, launch.hostFunction) &&
                                        program.getFuncBySymbol(&ignored, launch.hostFunction) == cudaSuccess)
    context = currentContext(program);
  if (!context)
    return HoneOutcome::Declined;

  Context::Lock lock(context->mutex);
  const std::shared_ptr<KernelVariants> kernel = kernelFor(*context, program, launch.hostFunction, lock);
  Choice choice = context->choose(kernel.get(), launch, launches);
  const Dispatch dispatch = choice.dispatch;
  // The driver's own call can give it a shape of clusters, unseen.
  if (dispatch.isOurs() && kernel->summary().usesClusters)
    choice.repeats = 0;
  repeats_.record(launch, process_.changes, launches, dispatch.isOurs() || (kernel && !kernel->hasLost()),
                  {std::move(choice), kernel, {context, &context->activity()}, context->id});
  // A launch blocks while the device's queue is full, and other threads must get past meanwhile. But none may
  // come between the kernels of a plan.
  if (!dispatch.isExclusive())
    lock.unlock();
  return dispatch.check      ? dispatch.check->run(dispatch, launch)
         : dispatch.isOurs() ? kernel->generic().launch(dispatch, launch)
                             : HoneOutcome::Declined;
}

void Runtime::afterAllocation(const HoneProgram &program) {
  if (const std::shared_ptr<Context> context = currentContext(program))
    if (const Context::Lock lock(context->mutex, std::try_to_lock); lock)
      context->afterAllocation();
}

/// It passes over those that another thread holds for long, as that may be waiting for this one.
void Runtime::forEachContext(const std::function<void(Context &)> &visit) {
  const std::lock_guard lock(mutex_);
  for (const auto &[id, context] : contexts_)
    if (Context::Lock contextLock(context->mutex, std::defer_lock);
        pollUntil(std::chrono::seconds(hasFinished_ ? 1 : 60), [&] { return contextLock.try_lock(); }))
      visit(*context);
}

void Runtime::afterWait(const HoneProgram &program, cudaError_t status, bool wholeDevice) {
  // The program may only have asked for the name of an error.
  if (isFault(status) && connect(program) && hasFaulted(*driver_)) {
    // The driver may answer every question with the fault.
    const std::optional<uint64_t> id = currentContextId();
    forEachContext([&](Context &context) {
      if (context.id == id.value_or(context.id))
        context.afterFault();
    });
  } else if (const std::shared_ptr<Context> context =
                 status == cudaSuccess ? currentContext(program) : nullptr) {
    if (const Context::Lock lock(context->mutex, std::try_to_lock); lock)
      context->afterWait(wholeDevice);
  }
}

void Runtime::afterKernelLoad(const HoneProgram &program, const void *hostFunction) {
  const std::shared_ptr<Context> context = currentContext(program);
  if (!context)
    return;
  Context::Lock lock(context->mutex, std::try_to_lock);
  if (!lock || (hostFunction && !isEmbedded(program, hostFunction)))
    return;
  if (hostFunction)
    kernelFor(*context, program, hostFunction, lock);
  context->afterKernelLoad();
}

void Runtime::afterSetting(const HoneProgram &program, const void *hostFunction, cudaFuncAttribute attribute,
                           int value) {
  const std::shared_ptr<Context> context = currentContext(program);
  if (!context)
    return;
  Context::Lock lock(context->mutex);
  if (!context->noteSetting(hostFunction, attribute, value))
    return;
  ++process_.changes;
  if (attribute == cudaFuncAttributeMax && isEmbedded(program, hostFunction))
    if (const std::shared_ptr<KernelVariants> kernel = kernelFor(*context, program, hostFunction, lock))
      kernel->generic().noteCacheConfig(static_cast<CUfunc_cache>(value));
  context->afterKernelLoad();
}

void Runtime::afterGraphChange(const HoneProgram &program, cudaGraphExec_t executable, cudaGraph_t graph,
                               bool isUpdate) {
  if (const std::shared_ptr<Context> context = currentContext(program)) {
    const Context::Lock lock(context->mutex);
    context->afterGraphChange(program, executable, graph, isUpdate);
  }
}

void Runtime::beforeReset(const HoneProgram &program) {
  const std::optional<uint64_t> id = connect(program) ? currentContextId() : std::nullopt;
  forEachContext([&](Context &context) {
    if (context.id != id)
      return;
    context.finish();
    context.forget(nullptr, wishes_);
    context.freeMemory();
  });
  repeats_.clear();
  const std::lock_guard lock(mutex_);
  if (id)
    contexts_.erase(*id);
}

/// Null stands for all programs.
void Runtime::forget(const HoneProgram *program) {
  forEachContext([&](Context &context) { context.forget(program, wishes_); });
  repeats_.clear();
  const std::lock_guard lock(mutex_);
  std::erase_if(wishes_, [&](auto &entry) {
    if (program && entry.first != program)
      return false;
    try {
      if (process_.policy.wishes())
        storeWishes(process_.queue, *entry.first, std::move(entry.second));
    } catch (const Error &error) {
      log("not cached: {}", error.what());
    }
    return true;
  });
}

/// Another library may be mapped at the same addresses.
void Runtime::unload(const HoneProgram &program) {
  if (!hasFinished_)
    forget(&program);
}

bool Runtime::finish() {
  if (!driver_ || hasFinished_.exchange(true))
    return false;
  const std::optional<uint64_t> id = currentContextId();
  forEachContext([&](Context &context) {
    if (context.id == id)
      context.finish();
  });
  forget(nullptr);
  process_.queue.workers().stop();

  return process_.policy.checks == Checks::Always && process_.hasFoundDifference;
}

} // namespace hone::runtime
