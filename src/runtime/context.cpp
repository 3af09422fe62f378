#include "runtime/context.h"

#include "cache/self_test_record.h"
#include "gpu/toolkit.h"
#include "protocol/naming.h"
#include "runtime/compiles/self_test.h"
#include "runtime/variants/embedded_kernels.h"
#include "support/error.h"
#include "support/log.h"

#include <fmt/ranges.h>

namespace hone::runtime {
namespace {

constexpr std::chrono::seconds waitForSelfTest{5};

/// The toolkit that built the generic kernel, unless the program has moved to a machine without it.
std::string toolkitFor(const protocol::KernelSummary &summary) {
  try {
    std::error_code ignored;
    if (!std::filesystem::exists(gpu::Toolkit{summary.toolkitRoot}.tool("ptxas"), ignored))
      return gpu::Toolkit::find().root;
  } catch (const Error &error) {
    log("{}", error.what()); // Shipped variants need none.
  }
  return summary.toolkitRoot;
}

CUdevice currentDevice(const DriverApi &driver) {
  CUdevice ordinal = 0;
  checkDriver(driver.ctxGetDevice(&ordinal), "cuCtxGetDevice");
  return ordinal;
}

} // namespace

Context::Context(ProcessResources &process, const DriverApi &driver, const Clock &clock, uint64_t id)
    : id(id), driver_(driver), policy_(process.policy), ordinal_(currentDevice(driver)),
      resources_(process, driver, clock, driver.describe(ordinal_)) {
  const std::optional<protocol::SelfTest> known =
      cache::findSelfTest(process.queue.cache(), resources_.deviceName);
  if (known || !policy_.testsItself)
    resources_.device.features.learn(known.value_or(protocol::SelfTest()));
  resources_.device.loader.atSafePoint([this] { resources_.device.hostBuffer.allocate(driver_); });
}

/// The test makes a context of its own, which must be allowed, and must leave the program its memory.
bool Context::hasRoomForSelfTest() const {
  constexpr size_t leastFreeBytes = size_t{2} << 30;
  const RelaxedCapture relaxed(driver_);
  size_t free = 0, total = 0;
  return driver_.attribute(ordinal_, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE) == CU_COMPUTEMODE_DEFAULT &&
         driver_.memGetInfo(&free, &total) == CUDA_SUCCESS && free >= leastFreeBytes;
}

void Context::advanceSelfTest(std::chrono::seconds waitLimit) {
  Features &features = resources_.device.features;
  if (features.isKnown() || !features.isWanted())
    return;
  if (!selfTest_.valid())
    selfTest_ = hasRoomForSelfTest() ? startSelfTest(resources_.process.queue, driver_.isEmulator(), ordinal_,
                                                     resources_.deviceName)
                                     : std::async(std::launch::deferred, [] { return protocol::SelfTest(); });
  if (selfTest_.wait_for(waitLimit) == std::future_status::timeout)
    return;
  features.learn(selfTest_.get());
  ++resources_.process.changes;
}

void Context::preload() {
  if (!policy_.guesses || (resources_.process.queue.cache().keysOfProgram().empty() &&
                           resources_.process.shipment.variants.empty()))
    return;
  // A short program's first run has ended before the test did.
  resources_.device.features.want();
  advanceSelfTest(waitForSelfTest);
  resources_.device.loader.atSafePoint(
      [this] { preloadArchive(resources_, driver_.architectureOf(ordinal_)); });
}

Context::Kernel Context::lookUp(const HoneProgram &program, const void *hostFunction) {
  Kernel kernel{&program};
  std::string name = fmt::format("the kernel at {}", hostFunction);
  try {
    if (!isEmbedded(program, hostFunction))
      fail("it was not compiled with specialisation, or is in another library");
    cudaFunction_t generic = nullptr;
    if (program.getFuncBySymbol(&generic, hostFunction) != cudaSuccess)
      fail("CUDA cannot load it");

    auto [summary, image, doubt] =
        findEmbedded(program, hostFunction, driver_.attribute(generic, CU_FUNC_ATTRIBUTE_PTX_VERSION),
                     driver_.attribute(generic, CU_FUNC_ATTRIBUTE_BINARY_VERSION));
    name = protocol::shortNameOf(summary.name);
    kernel.mayWait = summary.mayWait;
    if (!doubt.empty())
      fail("{}", doubt);
    if (!summary.refusal.empty())
      fail("{}", summary.refusal);
    summary.toolkitRoot = toolkitFor(summary);
    kernel.variants = std::make_shared<KernelVariants>(resources_, generic, std::move(summary), image);
  } catch (const Error &error) {
    log("{}: stays generic: {}", name, error.what());
  }
  return kernel;
}

std::shared_ptr<KernelVariants> Context::kernelFor(const HoneProgram &program, const void *hostFunction,
                                                   Lock &lock) {
  if (const auto known = kernels_.find(hostFunction); known != kernels_.end())
    return known->second.variants;
  lock.unlock();
  Kernel found = lookUp(program, hostFunction);
  lock.lock();
  const Kernel &kernel = kernels_.try_emplace(hostFunction, std::move(found)).first->second;
  if (kernel.mayWait)
    resources_.device.activity.noteWaiter();
  if (kernel.variants)
    byGeneric_[kernel.variants->generic().function()] = kernel.variants.get();
  return kernel.variants;
}

/// Whether CUDA has just loaded the context's first kernel, which is a safe point: loading its module waits
/// as we would. That may have been loaded earlier, for a variable, so the streams get a moment to run dry.
bool Context::isFirstLoad(CUstream stream) {
  CUmoduleLoadingMode mode = CU_MODULE_EAGER_LOADING;
  if (std::exchange(hasLoadedKernel_, true) || driver_.moduleGetLoadingMode(&mode) != CUDA_SUCCESS ||
      mode != CU_MODULE_LAZY_LOADING)
    return false;
  const RelaxedCapture relaxed(driver_);
  const auto isEmpty = [&](CUstream asked) {
    return isCapturing(driver_, asked) || driver_.streamQuery(asked) == CUDA_SUCCESS;
  };
  return pollUntil(std::chrono::milliseconds(20),
                   [&] { return isEmpty(stream) && isEmpty(CU_STREAM_LEGACY); });
}

void Context::makeSafePoint() {
  if (!resources_.device.loader.hasWork())
    return;
  const Loader::SafePoint safePoint(resources_.device.loader);
  ++resources_.process.changes;
}

Choice Context::choose(KernelVariants *kernel, const HoneLaunch &launch, uint64_t launches) {
  DeviceContext &device = resources_.device;
  CUstream stream = launch.config.stream;
  advanceSelfTest();
  std::optional<Loader::SafePoint> safePoint;
  if (isFirstLoad(stream))
    safePoint.emplace(device.loader);
  device.activity.noteThread();
  // It gets its variant when its graph is made executable.
  if (isCapturing(driver_, stream))
    return {.repeats = 0};
  if (device.activity.noteStream(stream))
    device.pacer.noteStream(stream);
  if (device.pacer.makeSafePoint(stream))
    ++resources_.process.changes;
  if (!kernel)
    return {};
  const Choice choice = kernel->choose(launch, launches);
  advanceSelfTest();
  if (choice.dispatch.check || choice.dispatch.watch)
    unsettled_.insert(kernel);
  if (choice.dispatch.kernelCount != 0)
    kernel->noteVariantLaunch(device.activity);
  return choice;
}

void Context::afterAllocation() {
  if (resources_.device.loader.hasWork() && !hasLoadedKernel_)
    resources_.device.pacer.makeSafePoint(CU_STREAM_LEGACY);
}

void Context::afterKernelLoad() {
  if (isFirstLoad(CU_STREAM_LEGACY))
    makeSafePoint();
}

/// Returns whether nothing is under way any more.
bool Context::settle() {
  std::erase_if(unsettled_, [](KernelVariants *kernel) { return !kernel->settle(); });
  return unsettled_.empty();
}

void Context::afterWait(bool wholeDevice) {
  Activity &activity = resources_.device.activity;
  if (wholeDevice)
    activity.noteDeviceWait();
  settle();
  // Another thread may have launched since. A load would then wait for its kernel and hold up its next
  // launch, which the program's own wait does not.
  if (wholeDevice && activity.isOnlyThread())
    makeSafePoint();
}

void Context::afterGraphChange(const HoneProgram &program, CUgraphExec executable, CUgraph graph,
                               bool isUpdate) {
  if (byGeneric_.empty())
    return;
  advanceSelfTest();
  if (!graphs_)
    graphs_.emplace(program, resources_.device);
  graphs_->specialize(executable, graph, isUpdate, [&](CUfunction generic) {
    const auto found = byGeneric_.find(generic);
    return found == byGeneric_.end() ? nullptr : *unsettled_.insert(found->second).first;
  });
  settle();
}

/// CUDA does not say which kernel has faulted.
void Context::afterFault() {
  std::set<std::string> names;
  for (const auto &[generic, kernel] : byGeneric_)
    if (kernel->takeBlame())
      names.insert(kernel->name());
  if (!names.empty())
    printNote(fmt::format(
        "the device has faulted while Hone's variants of {} may have been running. Only their generic "
        "kernels run from now on, so a fault in the next run is not theirs",
        fmt::join(names, " and ")));
}

void Context::finish() {
  if (byGeneric_.empty())
    return;
  pollUntil(policy_.checks == Checks::Always ? longestCheck : std::chrono::seconds(0),
            [&] { return settle(); });
  resources_.device.hostBuffer.isFree(driver_);
  if (hasFaulted(driver_))
    afterFault();
}

void Context::forget(const HoneProgram *program, WishesByProgram &wishes) {
  std::erase_if(kernels_, [&](const auto &entry) {
    const Kernel &kernel = entry.second;
    if (program && kernel.program != program)
      return false;
    if (kernel.variants) {
      kernel.variants->save(wishes[kernel.program]);
      byGeneric_.erase(kernel.variants->generic().function());
      unsettled_.erase(kernel.variants.get());
    }
    return true;
  });
}

} // namespace hone::runtime
