// The runtime's calls that launch kernels or ask about them.

#include "emulator/api/core/call.h"
#include "emulator/api/core/device.h"
#include "emulator/api/core/launching.h"
#include "emulator/api/core/registry.h"

using namespace hone::emulator;

namespace {

/// Launches can nest, as an argument of one may make another. The stack has no destructor, as exit handlers
/// launch after those of thread-local objects have run.
struct PushedConfiguration {
  LaunchRequest request;
  PushedConfiguration *outer;
};
constinit thread_local PushedConfiguration *innermost = nullptr;

cudaError_t withFunction(const void *handle, const auto &action) {
  return runtimeCall([&](Context &context) { action(Registry::instance().function(context, handle)); });
}

cudaError_t launch(const void *handle, const LaunchRequest &request, void **arguments,
                   std::span<const cudaLaunchAttribute> attributes = {}) {
  return runtimeCall([&](Context &context) {
    submit(context, launchOf(Registry::instance().function(context, handle), handle, request, {arguments},
                             attributes));
  });
}

LaunchRequest requestOf(const cudaLaunchConfig_t &config) {
  return {config.gridDim, config.blockDim, config.dynamicSmemBytes, config.stream};
}

} // namespace

extern "C" {

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t sharedBytes, cudaStream_t stream) {
  innermost = new PushedConfiguration{{grid, block, sharedBytes, stream}, innermost};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *sharedBytes, void *stream) {
  const std::unique_ptr<PushedConfiguration> pushed(innermost);
  if (!pushed)
    return thisThread.lastError = cudaErrorMissingConfiguration;
  *grid = pushed->request.grid;
  *block = pushed->request.block;
  *sharedBytes = pushed->request.dynamicSharedBytes;
  *static_cast<cudaStream_t *>(stream) = pushed->request.stream;
  innermost = pushed->outer;
  return cudaSuccess;
}

/// A cudaKernel_t outlives contexts, so it is simply the host stub.
cudaError_t __cudaGetKernel(cudaKernel_t *kernel, const void *stub) {
  return deviceQuery([&] { output(kernel) = static_cast<cudaKernel_t>(const_cast<void *>(stub)); });
}

cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void **arguments,
                               size_t sharedBytes, cudaStream_t stream) {
  return launch(kernel, {grid, block, sharedBytes, stream}, arguments);
}
}

cudaError_t cudaGetKernel(cudaKernel_t *kernel, const void *stub) { return __cudaGetKernel(kernel, stub); }

cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t sharedBytes,
                             cudaStream_t stream) {
  return launch(kernel, {grid, block, sharedBytes, stream}, arguments);
}

cudaError_t cudaLaunchCooperativeKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                                        size_t sharedBytes, cudaStream_t stream) {
  return launch(kernel, {grid, block, sharedBytes, stream, true}, arguments);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *kernel, void **arguments) {
  if (!config)
    return rememberError(cudaErrorInvalidValue);
  return launch(kernel, requestOf(*config), arguments, {config->attrs, config->numAttrs});
}

cudaError_t cudaGetFuncBySymbol(cudaFunction_t *handle, const void *kernel) {
  return withFunction(
      kernel, [&](Function &function) { output(handle) = reinterpret_cast<cudaFunction_t>(&function); });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, const void *kernel) {
  return withFunction(kernel, [&](Function &function) { output(attributes) = function.attributes; });
}

cudaError_t cudaFuncSetAttribute(const void *kernel, cudaFuncAttribute attribute, int value) {
  return withFunction(kernel, [&](Function &function) { function.setAttribute(attribute, value); });
}

cudaError_t cudaFuncSetCacheConfig(const void *kernel, cudaFuncCache preference) {
  return withFunction(kernel, [&](Function &) { require(preference <= cudaFuncCachePreferEqual); });
}

cudaError_t cudaFuncSetSharedMemConfig(const void *kernel, cudaSharedMemConfig bankSize) {
  return withFunction(kernel, [&](Function &) { require(bankSize <= cudaSharedMemBankSizeEightByte); });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *kernel, int threads,
                                                          size_t sharedBytes) {
  return withFunction(
      kernel, [&](Function &function) { output(blocks) = maxActiveBlocks(function, threads, sharedBytes); });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, const void *kernel,
                                                                   int threads, size_t sharedBytes,
                                                                   unsigned flags) {
  if (flags > cudaOccupancyDisableCachingOverride)
    return rememberError(cudaErrorInvalidValue);
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, threads, sharedBytes);
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(int *blocks, const void *kernel,
                                                 const cudaLaunchConfig_t *) {
  return withFunction(kernel, [&](Function &function) { output(blocks) = maxClusterBlocks(function); });
}

cudaError_t cudaOccupancyMaxActiveClusters(int *clusters, const void *kernel,
                                           const cudaLaunchConfig_t *config) {
  return withFunction(kernel, [&](Function &function) {
    LaunchRequest request = requestOf(output(config));
    request.apply({config->attrs, config->numAttrs});
    const auto cluster = clusterOf(function, request);
    require(cluster && volumeOf(*cluster) != 0 && volumeOf(*cluster) <= maxClusterBlocks(function),
            cudaErrorInvalidClusterSize);
    output(clusters) = residentBlocksOf(function, request) / volumeOf(*cluster);
  });
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t *bytes, const void *kernel, int blocks,
                                                      int threads) {
  return withFunction(kernel, [&](Function &function) {
    const auto fits = [&](size_t size) { return maxActiveBlocks(function, threads, size) >= blocks; };
    require(blocks > 0 && fits(0));
    size_t most = 0;
    for (size_t step = std::bit_floor(emulatedDevice().architecture.capacity.sharedBytes); step != 0;
         step /= 2)
      most += fits(most + step) ? step : 0;
    output(bytes) = most;
  });
}

cudaError_t cudaFuncGetName(const char **name, const void *kernel) {
  return withFunction(kernel, [&](Function &function) { output(name) = function.name.c_str(); });
}

cudaError_t cudaFuncGetParamInfo(const void *kernel, size_t position, size_t *offset, size_t *size) {
  return withFunction(kernel, [&](Function &function) {
    require(position < function.kernel->parameters.size());
    output(offset) = function.kernel->parameters[position].offset;
    giveIfWanted(size, function.kernel->parameters[position].size);
  });
}

cudaError_t cudaKernelSetAttributeForDevice(cudaKernel_t kernel, cudaFuncAttribute attribute, int value,
                                            int device) {
  return deviceQuery([&] {
    Registry::instance()
        .function(*ContextHandle::primary(device).start(), kernel)
        .setAttribute(attribute, value);
  });
}
