#include "emulator/api/launching.h"

#include "emulator/api/device.h"
#include "emulator/api/reporting.h"
#include "emulator/machine/device_runtime.h"
#include "emulator/machine/fault.h"
#include "emulator/machine/launch.h"
#include "support/log.h"

#include <cstring>

namespace hone::emulator {
namespace {

ptx::Extent extentOf(const dim3 &size) { return {size.x, size.y, size.z}; }

void requireWithin(const ptx::Extent &extent, const unsigned (&limits)[3]) {
  for (size_t axis = 0; axis < extent.size(); ++axis)
    require(extent[axis] >= 1 && extent[axis] <= limits[axis], cudaErrorInvalidConfiguration);
}

uint64_t residentBlocksOf(const Function &function, const LaunchRequest &request) {
  return uint64_t{emulatedDevice().multiprocessors} *
         maxActiveBlocks(function, volumeOf(extentOf(request.block)), request.dynamicSharedBytes);
}

/// From the launch or else the kernel; the two must agree.
std::optional<ptx::Extent> clusterOf(const Function &function, const LaunchRequest &request) {
  const cudaFuncAttributes &attributes = function.attributes;
  const ptx::Extent required = extentOf(dim3(
      attributes.requiredClusterWidth, attributes.requiredClusterHeight, attributes.requiredClusterDepth));
  if (volumeOf(required) == 0)
    return request.cluster;
  require(request.cluster.value_or(required) == required, cudaErrorInvalidClusterSize);
  return required;
}

void validateCluster(const Function &function, const LaunchRequest &request) {
  const std::optional<ptx::Extent> cluster = clusterOf(function, request);
  require(cluster || !function.attributes.clusterDimMustBeSet, cudaErrorInvalidClusterSize);
  if (!cluster)
    return;
  for (size_t axis = 0; axis < cluster->size(); ++axis)
    require((*cluster)[axis] != 0 && extentOf(request.grid)[axis] % (*cluster)[axis] == 0,
            cudaErrorInvalidClusterSize);
  require(volumeOf(*cluster) <= maxClusterBlocks(function), cudaErrorInvalidClusterSize);
}

void validate(const Function &function, const LaunchRequest &request) {
  const ptx::Extent grid = extentOf(request.grid), block = extentOf(request.block);
  requireWithin(grid, DeviceLimits::gridExtent);
  requireWithin(block, DeviceLimits::blockExtent);
  require(volumeOf(block) <= DeviceLimits::threadsPerBlock, cudaErrorInvalidConfiguration);

  const ptx::Function &declaration = function.declaration();
  const cudaFuncAttributes &attributes = function.attributes;
  require(!declaration.maxThreads || volumeOf(block) <= volumeOf(*declaration.maxThreads));
  require(!declaration.requiredThreads || block == *declaration.requiredThreads);
  require(volumeOf(block) <= maxThreadsForRegisters(attributes.numRegs), cudaErrorLaunchOutOfResources);
  require(request.dynamicSharedBytes <= static_cast<size_t>(attributes.maxDynamicSharedSizeBytes));
  require(!request.cooperative || volumeOf(grid) <= residentBlocksOf(function, request),
          cudaErrorCooperativeLaunchTooLarge);
  validateCluster(function, request);
}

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
  case Fault::Kind::Deadlock:
    return cudaErrorLaunchTimeout;
  case Fault::Kind::Trap:
    break;
  }
  return cudaErrorLaunchFailure;
}

void runKernel(Context &context, const Function &function, const LaunchRequest &request,
               std::span<std::byte> arguments, DeviceRuntime &runtime) {
  const std::optional<ptx::Extent> cluster = clusterOf(function, request);
  constexpr size_t workspaceBytes = 64;
  const Allocation workspace = request.cooperative
                                   ? context.memory.allocate(workspaceBytes, Allocation::Kind::Variable)
                                   : Allocation{};
  const Launch launch{.kernel = *function.kernel,
                      .device = emulatedDevice(),
                      .memory = context.memory,
                      .heap = function.kernel->usesHeap ? &context.heap() : nullptr,
                      .grid = extentOf(request.grid),
                      .block = extentOf(request.block),
                      .dynamicSharedBytes = static_cast<uint32_t>(request.dynamicSharedBytes),
                      .parameters = arguments,
                      .residentBlocks = residentBlocksOf(function, request),
                      .gridWorkspace = workspace.address(),
                      .measured = reportIsWanted(),
                      .cluster = cluster.value_or(ptx::Extent{1, 1, 1}),
                      .explicitCluster = cluster.has_value(),
                      .textures = &context.textures,
                      .runtime = &runtime};
  const std::string_view entry = function.declaration().name;
  LaunchOutput output;
  try {
    runGrid(launch, output);
  } catch (const Fault &fault) {
    printNote(fmt::format("{}: {}", identifyEntry(entry).name, fault.what()));
    context.failure = statusOf(fault.kind);
  } catch (const Error &error) {
    giveUp(fmt::format("{}: {}", identifyEntry(entry).name, error.what()));
  }
  if (workspace.start)
    context.memory.release(workspace.start);
  reportLaunch(function, launch, output.measurements);
  for (const auto &[block, text] : output.printed)
    context.printed += text;
  if (context.failure != cudaSuccess)
    context.flushPrinted();
}

/// Runs a grid and all that descends from it. What a grid submits runs after it has ended, in order, each
/// with its own descendants, and tail launches last.
class LaunchTree final : DeviceRuntime {
public:
  LaunchTree(Context &context, Module &module) : context_(context), module_(module) {}

  void run(const Function &root, const LaunchRequest &request, std::span<std::byte> arguments) {
    runKernel(context_, root, request, arguments, *this);
    std::vector<Work> stack;
    while (context_.failure == cudaSuccess) {
      for (std::vector<Work> *submitted : {&tail_, &children_}) {
        std::move(submitted->rbegin(), submitted->rend(), std::back_inserter(stack));
        submitted->clear();
      }
      if (stack.empty())
        return;
      const Work work = std::move(stack.back());
      stack.pop_back();
      work();
    }
  }

private:
  using Work = std::function<void()>;

  Function *kernelAt(uint64_t address) {
    const std::lock_guard lock(mutex_);
    const Symbol *symbol = module_.program.kernelAt(address);
    return symbol ? &context_.function(module_, *symbol) : nullptr;
  }

  size_t parameterBytes(uint64_t kernel) override {
    const Function *function = kernelAt(kernel);
    return function ? function->kernel->parameterBytes : 0;
  }

  cudaError_t launch(const Child &child, std::span<const std::byte> parameters, uint64_t stream) override {
    const Function *function = kernelAt(child.kernel);
    const LaunchRequest request{{child.grid[0], child.grid[1], child.grid[2]},
                                {child.block[0], child.block[1], child.block[2]},
                                child.dynamicSharedBytes};
    try {
      require(function != nullptr, cudaErrorInvalidDeviceFunction);
      validate(*function, request);
    } catch (const ApiError &error) {
      return error.code;
    }
    enqueue(
        [=, this, arguments = std::vector(parameters.begin(), parameters.end())]() mutable {
          runKernel(context_, *function, request, arguments, *this);
        },
        stream);
    return cudaSuccess;
  }

  void enqueue(Work work, uint64_t stream) override {
    // Only device code sees cudaStreamTailLaunch.
    constexpr uint64_t tailLaunchStream = 3;
    const std::lock_guard lock(mutex_);
    (stream == tailLaunchStream ? tail_ : children_).push_back(std::move(work));
  }

  cudaError_t attribute(int attribute, int &value) const override {
    if (attribute <= 0 || attribute >= cudaDevAttrMax)
      return cudaErrorInvalidValue;
    value = deviceAttribute(static_cast<cudaDeviceAttr>(attribute));
    return cudaSuccess;
  }

  const char *describe(cudaError_t status, bool byName) const override {
    return byName ? cudaGetErrorName(status) : cudaGetErrorString(status);
  }

  Context &context_;
  Module &module_;
  std::mutex mutex_;
  std::vector<Work> children_, tail_;
};

} // namespace

unsigned maxClusterBlocks(const Function &function) {
  return !deviceProperties().clusterLaunch ? 1 : function.attributes.nonPortableClusterSizeAllowed ? 16 : 8;
}

void LaunchRequest::apply(std::span<const cudaLaunchAttribute> attributes) {
  for (const cudaLaunchAttribute &attribute : attributes) {
    const auto &shape = attribute.val.clusterDim;
    // The others tune caches and scheduling, or loosen an order that the emulator may keep.
    if (attribute.id == cudaLaunchAttributeCooperative)
      cooperative = attribute.val.cooperative != 0;
    else if (attribute.id == cudaLaunchAttributeClusterDimension)
      cluster = {shape.x, shape.y, shape.z};
  }
}

std::vector<std::byte> packArguments(const Function &function, void **pointers) {
  std::vector<std::byte> arguments(function.kernel->parameterBytes);
  for (const StackObject &parameter : function.kernel->parameters) {
    require(pointers && *pointers);
    std::memcpy(arguments.data() + parameter.offset, *pointers++, parameter.size);
  }
  return arguments;
}

void launchKernel(Context &context, Function &function, const LaunchRequest &request,
                  std::vector<std::byte> arguments) {
  validate(function, request);
  // By its handle, as a graph may outlive the module.
  context.streams.submit(request.stream,
                         [&context, handle = &function, request, arguments = std::move(arguments)]() mutable {
                           const Function &root = context.functions.at(handle);
                           LaunchTree(context, root.module).run(root, request, arguments);
                         });
}

int maxActiveBlocks(const Function &function, int threads, size_t dynamicSharedBytes) {
  require(threads > 0);
  const cudaFuncAttributes &attributes = function.attributes;
  if (dynamicSharedBytes > static_cast<size_t>(attributes.maxDynamicSharedSizeBytes))
    return 0;
  return residentBlocks(emulatedDevice(), threads, attributes.numRegs,
                        attributes.sharedSizeBytes + dynamicSharedBytes);
}

} // namespace hone::emulator
