#include "runtime/runtime.h"

#include "gpu/toolkit.h"
#include "support/error.h"
#include "support/log.h"
#include "variant/naming.h"

#include <algorithm>

namespace hone {
namespace {

/// Each cudaDeviceReset makes a new context; the oldest are forgotten.
constexpr size_t maxContexts = 32;

/// One row for each architecture that the kernel was compiled for.
std::vector<const HoneKernelV1 *> rowsFor(const HoneProgramV1 &program, const void *hostFunction) {
  std::vector<const HoneKernelV1 *> rows;
  for (const HoneObjectV1 *object = program.objects; object; object = object->next) {
    const bool foundBefore = !rows.empty();
    for (const HoneKernelV1 &row : std::span(object->kernels, object->kernelCount))
      if (row.hostFunction == hostFunction) {
        if (foundBefore)
          fail("several objects define it, and CUDA does not say whose it runs");
        rows.push_back(&row);
      }
  }
  return rows;
}

/// The toolkit that built the generic kernel, unless the program has moved to a machine without it.
std::string toolkitFor(const KernelSummary &summary) {
  std::error_code ignored;
  const bool present = std::filesystem::exists(Toolkit{summary.toolkitRoot}.tool("ptxas"), ignored);
  return present ? summary.toolkitRoot : Toolkit::find().root.string();
}

} // namespace

Runtime::Runtime(RuntimeSettings settings)
    : eager_(settings.eager),
      queue_(std::move(settings.jit), std::move(settings.cache), settings.compileTimeLimit) {}

bool Runtime::connect(const HoneProgramV1 &program) {
  if (!driver_ && !driverMissing_) {
    try {
      driver_.emplace(program);
    } catch (const Error &error) {
      driverMissing_ = true;
      log("no variants: {}", error.what());
    }
  }
  return driver_.has_value();
}

std::optional<uint64_t> Runtime::currentContext() const {
  CUcontext context = nullptr;
  unsigned long long id = 0;
  if (driver_->ctxGetCurrent(&context) != CUDA_SUCCESS || !context ||
      driver_->ctxGetId(context, &id) != CUDA_SUCCESS)
    return std::nullopt;
  return id;
}

Runtime::InContext Runtime::meet(const HoneProgramV1 &program, const void *hostFunction, uint64_t context) {
  InContext met{.context = context, .table = nullptr, .mayWait = true};
  std::string name = fmt::format("the kernel at {}", hostFunction);
  try {
    const std::vector<const HoneKernelV1 *> rows = rowsFor(program, hostFunction);
    if (rows.empty())
      fail("it was not compiled with specialisation, or is in another library");
    cudaFunction_t generic = nullptr;
    if (program.getFuncBySymbol(&generic, hostFunction) != cudaSuccess)
      fail("CUDA cannot load it");

    const unsigned arch = driver_->attribute(generic, CU_FUNC_ATTRIBUTE_PTX_VERSION);
    std::optional<KernelSummary> summary;
    std::string_view image;
    for (const HoneKernelV1 *row : rows)
      if (auto candidate = decode<KernelSummary>({row->summary, row->summarySize}); candidate.arch == arch) {
        name = identifyEntry(candidate.name).name;
        if (summary)
          fail("it was compiled twice for compute_{}, and CUDA does not say which it runs", arch);
        summary = std::move(candidate);
        image = {row->image, row->imageSize};
      }
    if (!summary)
      fail("it holds no bitcode for compute_{}", arch);
    met.mayWait = summary->mayWait;
    if (!summary->refusal.empty())
      fail("{}", summary->refusal);
    if (summary->readsConstantsInLoop && !eager_)
      fail("a variant would lose the constant bank, which it reads in a loop");
    summary->toolkitRoot = toolkitFor(*summary);
    met.table = std::make_shared<VariantTable>(Services{*driver_, queue_, activity_, eager_}, context,
                                               generic, std::move(*summary), image);
  } catch (const Error &error) {
    log("{}: stays generic: {}", name, error.what());
  }
  return met;
}

Runtime::InContext &Runtime::find(const HoneProgramV1 &program, const void *hostFunction, uint64_t context) {
  std::vector<InContext> &contexts =
      kernels_.try_emplace(hostFunction, Kernel{&program, {}}).first->second.contexts;
  if (const auto known = std::ranges::find(contexts, context, &InContext::context); known != contexts.end())
    return *known;
  if (contexts.size() == maxContexts)
    contexts.erase(contexts.begin());
  return contexts.emplace_back(meet(program, hostFunction, context));
}

bool Runtime::launch(const HoneProgramV1 &program, const HoneLaunchV1 &launch) {
  std::unique_lock lock(mutex_);
  if (!connect(program))
    return false;
  std::optional<uint64_t> context = currentContext();
  // A thread's first runtime call gives it its context. If this one fails, the launch will too.
  if (cudaFunction_t ignored = nullptr;
      !context && program.getFuncBySymbol(&ignored, launch.hostFunction) == cudaSuccess)
    context = currentContext();
  // A graph's arguments can be changed after the guard has seen them.
  if (!context || isCapturing(*driver_, launch.config.stream))
    return false;

  const InContext &kernel = find(program, launch.hostFunction, *context);
  CUfunction variant = kernel.table ? kernel.table->choose(launch) : nullptr;
  activity_.noteLaunch(*context, launch.config.stream, kernel.mayWait);
  if (!variant)
    return false;
  // A launch blocks while the device's queue is full, and other threads must get past meanwhile.
  const std::shared_ptr<VariantTable> table = kernel.table;
  lock.unlock();
  return table->device().launch(variant, launch);
}

uint64_t Runtime::beginWait() {
  const std::lock_guard lock(mutex_);
  return activity_.ticket();
}

void Runtime::endWait(uint64_t ticket, CUstream stream) {
  const std::lock_guard lock(mutex_);
  if (const auto context = driver_ ? currentContext() : std::nullopt)
    activity_.noteWait(*context, stream, ticket);
}

void Runtime::unload(const HoneProgramV1 &program) {
  const std::lock_guard lock(mutex_);
  // Another library may be mapped at the same addresses.
  std::erase_if(kernels_, [&](const auto &kernel) { return kernel.second.program == &program; });
}

} // namespace hone
