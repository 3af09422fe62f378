#include "emulator/api/launching.h"

#include "emulator/api/device.h"
#include "emulator/api/reporting.h"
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
  if (attributes.requiredClusterWidth * attributes.requiredClusterHeight * attributes.requiredClusterDepth >
      1)
    fail("the emulator does not support thread block clusters");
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

void execute(Context &context, const Function &function, const LaunchRequest &request,
             std::span<std::byte> arguments) {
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
                      .measured = reportIsWanted()};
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

} // namespace

void LaunchRequest::apply(std::span<const cudaLaunchAttribute> attributes) {
  for (const cudaLaunchAttribute &attribute : attributes) {
    const auto &cluster = attribute.val.clusterDim;
    // The others tune caches and scheduling, or loosen an order that the emulator may keep.
    if (attribute.id == cudaLaunchAttributeCooperative)
      cooperative = attribute.val.cooperative != 0;
    else if (attribute.id == cudaLaunchAttributeClusterDimension && cluster.x * cluster.y * cluster.z > 1)
      fail("the emulator does not support thread block clusters");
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
                           execute(context, context.functions.at(handle), request, arguments);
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
