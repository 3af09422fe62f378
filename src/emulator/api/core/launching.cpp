#include "emulator/api/core/launching.h"

#include "emulator/api/core/device.h"
#include "gpu/occupancy.h"
#include "support/environment.h"

#include <cstring>
#include <cuda.h>

namespace hone::emulator {
namespace {

void requireWithin(const ptx::Extent &extent, const unsigned (&limits)[3]) {
  for (size_t axis = 0; axis < extent.size(); ++axis)
    require(extent[axis] >= 1 && extent[axis] <= limits[axis], cudaErrorInvalidConfiguration);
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

std::vector<std::byte> bytesBehind(const Kernel &kernel, void **extra) {
  const std::byte *buffer = nullptr;
  const size_t *size = nullptr;
  for (; *extra != CU_LAUNCH_PARAM_END; extra += 2)
    if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER)
      buffer = static_cast<const std::byte *>(extra[1]);
    else if (*extra == CU_LAUNCH_PARAM_BUFFER_SIZE)
      size = static_cast<const size_t *>(extra[1]);
  require(buffer && size && *size >= kernel.parameterBytes);
  return {buffer, buffer + kernel.parameterBytes};
}

/// In the layout of the kernel's parameters.
std::vector<std::byte> pack(const Kernel &kernel, Arguments arguments) {
  require(!arguments.pointers || !arguments.extra);
  if (arguments.extra)
    return bytesBehind(kernel, arguments.extra);
  std::vector<std::byte> bytes(kernel.parameterBytes);
  for (const StackObject &parameter : kernel.parameters) {
    require(arguments.pointers && *arguments.pointers);
    std::memcpy(bytes.data() + parameter.offset, *arguments.pointers++, parameter.size);
  }
  return bytes;
}

} // namespace

uint64_t residentBlocksOf(const Function &function, const LaunchRequest &request) {
  return uint64_t{emulatedDevice().multiprocessors} *
         maxActiveBlocks(function, volumeOf(extentOf(request.block)), request.dynamicSharedBytes);
}

std::optional<ptx::Extent> clusterOf(const Function &function, const LaunchRequest &request) {
  const cudaFuncAttributes &attributes = function.attributes;
  const ptx::Extent required = extentOf(dim3(
      attributes.requiredClusterWidth, attributes.requiredClusterHeight, attributes.requiredClusterDepth));
  if (required == ptx::Extent{})
    return request.cluster;
  require(volumeOf(required) != 0, cudaErrorInvalidClusterSize);
  require(request.cluster.value_or(required) == required, cudaErrorInvalidClusterSize);
  return required;
}

void validateLaunch(const Function &function, const LaunchRequest &request) {
  const ptx::Extent grid = extentOf(request.grid), block = extentOf(request.block);
  requireWithin(grid, gpu::Architecture::gridExtent);
  requireWithin(block, gpu::Architecture::blockExtent);
  require(volumeOf(block) <= gpu::Architecture::threadsPerBlock, cudaErrorInvalidConfiguration);

  const ptx::Function &declaration = function.declaration();
  const cudaFuncAttributes &attributes = function.attributes;
  require(!declaration.maxThreads || volumeOf(block) <= volumeOf(*declaration.maxThreads));
  require(!declaration.requiredThreads || block == *declaration.requiredThreads);
  require(volumeOf(block) <= gpu::maxThreadsForRegisters(attributes.numRegs), cudaErrorLaunchOutOfResources);
  require(request.dynamicSharedBytes <= static_cast<size_t>(attributes.maxDynamicSharedSizeBytes));
  require(!request.cooperative || volumeOf(grid) <= residentBlocksOf(function, request),
          cudaErrorCooperativeLaunchTooLarge);
  validateCluster(function, request);
}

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

KernelWork launchOf(Function &function, const void *handle, LaunchRequest request, Arguments arguments,
                    std::span<const cudaLaunchAttribute> attributes) {
  require(attributes.data() || attributes.empty());
  request.apply(attributes);
  validateLaunch(function, request);
  KernelWork launch{function.weak_from_this(), handle, request, pack(*function.kernel, arguments), {}};
  for (const cudaLaunchAttribute &attribute : attributes)
    launch.attributes[attribute.id] = attribute.val;
  return launch;
}

void submit(Context &context, KernelWork launch) {
  const cudaStream_t handle = launch.request.stream;
  Stream &stream = Stream::at(context, handle);
  require(&launch.function.lock()->module.context == &stream.context, cudaErrorInvalidResourceHandle);
  // These may be triggered while the kernel runs, and are so at its end at the latest.
  std::vector<cudaEvent_t> events;
  for (const auto &[id, value] : launch.attributes)
    if (id == cudaLaunchAttributeProgrammaticEvent)
      events.push_back(value.programmaticEvent.event);
    else if (id == cudaLaunchAttributeLaunchCompletionEvent)
      events.push_back(value.launchCompletionEvent.event);
  for (const cudaEvent_t event : events)
    require(objects().events.at(event).flags & cudaEventDisableTiming);
  static const bool blocks = environmentValue("CUDA_LAUNCH_BLOCKING") == "1";
  stream.submit(std::move(launch), blocks);
  for (const cudaEvent_t event : events)
    objects().events.at(event).record(Stream::at(context, handle), false);
}

int maxActiveBlocks(const Function &function, int threads, size_t dynamicSharedBytes) {
  require(threads > 0);
  const cudaFuncAttributes &attributes = function.attributes;
  if (dynamicSharedBytes > static_cast<size_t>(attributes.maxDynamicSharedSizeBytes))
    return 0;
  return gpu::residentBlocks(emulatedDevice().architecture,
                             {static_cast<unsigned>(threads), static_cast<unsigned>(attributes.numRegs),
                              attributes.sharedSizeBytes + dynamicSharedBytes});
}

} // namespace hone::emulator
