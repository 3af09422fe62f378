#include "runtime/cuda/device_kernel.h"

#include "support/error.h"
#include "support/log.h"

#include <algorithm>
#include <span>
#include <utility>

namespace hone::runtime {
static_assert(sizeof(cudaLaunchAttribute) == sizeof(CUlaunchAttribute));

AddressRange variableOf(const DriverApi &driver, CUfunction kernel, const std::string &name) {
  const RelaxedCapture relaxed(driver);
  CUmodule module = nullptr;
  CUdeviceptr address = 0;
  size_t size = 0;
  checkDriver(driver.funcGetModule(&module, kernel), "cuFuncGetModule");
  if (driver.moduleGetGlobal(&address, &size, module, name.c_str()) != CUDA_SUCCESS)
    fail("its module does not give the address of {}", name);
  return {address, address + size};
}

DeviceKernel::DeviceKernel(const DriverApi &driver, CUfunction generic,
                           const protocol::KernelSummary &summary)
    : driver_(driver), generic_(generic), parameterCount_(summary.parameterSizes.size()),
      mayWait_(summary.mayWait),
      maxThreads_(driver.attribute(generic, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)),
      registers_(driver.attribute(generic, CU_FUNC_ATTRIBUTE_NUM_REGS)),
      localBytes_(driver.attribute(generic, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)) {
  checkDriver(driver.ctxGetDevice(&ordinal_), "cuCtxGetDevice");
  deviceArch_ = driver.architectureOf(ordinal_);
  multiprocessors_ = driver.attribute(ordinal_, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);

  for (const std::string &name : summary.variables)
    variables_.push_back(variableOf(driver, generic, name));
}

bool DeviceKernel::accepts(const HoneLaunch &launch) const {
  const cudaLaunchConfig_t &config = launch.config;
  return isValidGrid(config.gridDim) && isValidBlock(config.blockDim, maxThreads_) &&
         config.dynamicSmemBytes <= UINT32_MAX && (launch.arguments || !parameterCount_) &&
         (config.attrs || !config.numAttrs);
}

LoadedKernel DeviceKernel::adopt(const Loader::Module &module) const {
  if (!module.function)
    fail("{}", module.error);
  LoadedKernel loaded{.function = module.function};
  loaded.maxThreads = driver_.attribute(loaded.function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  loaded.registers = driver_.attribute(loaded.function, CU_FUNC_ATTRIBUTE_NUM_REGS);
  loaded.localBytes = driver_.attribute(loaded.function, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
  // CUDA waits for the device before it enlarges the threads' stacks.
  if (size_t stackBytes = 0; loaded.localBytes > localBytes_ &&
                             driver_.ctxGetLimit(&stackBytes, CU_LIMIT_STACK_SIZE) == CUDA_SUCCESS &&
                             std::cmp_greater(loaded.localBytes, stackBytes))
    fail("it needs a larger stack than the context has");
  return loaded;
}

/// `current` is what was last set.
bool DeviceKernel::setAttribute(CUfunction_attribute attribute, int value, CUfunction function,
                                int &current) const {
  if (value != current && value != driver_.attribute(function, attribute) &&
      driver_.funcSetAttribute(function, attribute, value) != CUDA_SUCCESS)
    return false;
  current = value;
  return true;
}

bool DeviceKernel::copyAttribute(CUfunction_attribute attribute, CUfunction function, int &current) const {
  return setAttribute(attribute, driver_.attribute(generic_, attribute), function, current);
}

bool DeviceKernel::copyCacheConfig(LoadedKernel &kernel) const {
  return std::exchange(kernel.cacheConfig, cacheConfig_) == cacheConfig_ ||
         driver_.funcSetCacheConfig(kernel.function, cacheConfig_) == CUDA_SUCCESS;
}

bool DeviceKernel::copyClusterShape(LoadedKernel &kernel, const HoneLaunch &launch) const {
  const bool hadShape = kernel.clusterWidth != 0;
  if (!copyAttribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, kernel.function, kernel.clusterWidth))
    return false;
  constexpr CUfunction_attribute rest[] = {CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT,
                                           CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH,
                                           CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED,
                                           CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE};
  return (kernel.clusterWidth == 0 && !hadShape &&
          !hasAttribute(launch, cudaLaunchAttributeClusterDimension)) ||
         std::ranges::all_of(rest, [&](CUfunction_attribute attribute) {
           int current = -1;
           return copyAttribute(attribute, kernel.function, current);
         });
}

/// The program's dynamic shared memory must be within the generic kernel's limit. A plan may ask for more.
bool DeviceKernel::allowShared(LoadedKernel &kernel, size_t planned, size_t programs) const {
  if (!planned && !programs)
    return true;
  constexpr CUfunction_attribute attribute = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
  const int limit = driver_.attribute(generic_, attribute);
  return std::cmp_less_equal(programs, limit) && planned <= INT32_MAX &&
         setAttribute(attribute, std::max(limit, static_cast<int>(planned)), kernel.function,
                      kernel.maxDynamicShared);
}

uint64_t DeviceKernel::residentBlocks(const KernelLaunch &planned) const {
  int blocks = 0;
  checkDriver(driver_.occupancy(&blocks, planned.function, static_cast<int>(volume(planned.block)),
                                planned.sharedBytes),
              "cuOccupancyMaxActiveBlocksPerMultiprocessor");
  return static_cast<uint64_t>(blocks) * multiprocessors_;
}

KernelLaunch DeviceKernel::asGeneric(const HoneLaunch &launch) const {
  return {generic_, launch.config.gridDim, launch.config.blockDim, launch.config.dynamicSmemBytes};
}

/// Blocks that wait for each other must be resident together, whether or not the launch says so.
bool DeviceKernel::keepsResidency(const LoadedKernel &kernel, const KernelLaunch &planned,
                                  const HoneLaunch &launch) const {
  const bool cooperative = isCooperative(launch);
  if (!cooperative && (!mayWait_ || kernel.registers <= registers_))
    return true;
  const uint64_t blocks = volume(launch.config.gridDim);
  const uint64_t generic = residentBlocks(asGeneric(launch));
  return (!cooperative || blocks <= generic) && std::min(blocks, generic) <= residentBlocks(planned);
}

bool DeviceKernel::prepare(LoadedKernel &kernel, const KernelLaunch &planned,
                           const HoneLaunch &launch) const {
  return allowShared(kernel, planned.sharedBytes, launch.config.dynamicSmemBytes) &&
         isValidBlock(planned.block, kernel.maxThreads) &&
         copyAttribute(CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, kernel.function,
                       kernel.carveout) &&
         copyCacheConfig(kernel) && (deviceArch_ < 90 || copyClusterShape(kernel, launch)) &&
         keepsResidency(kernel, planned, launch);
}

std::vector<void *> DeviceKernel::argumentsOf(const Dispatch &dispatch, const HoneLaunch &launch) const {
  std::vector<void *> extended;
  extended.reserve(parameterCount_ + variables_.size() + dispatch.extraCount);
  extended.assign(launch.arguments, launch.arguments + parameterCount_);
  for (const AddressRange &variable : variables_)
    extended.push_back(const_cast<uint64_t *>(&variable.begin));
  for (const uint64_t &extra : std::span(dispatch.extras).first(dispatch.extraCount))
    extended.push_back(const_cast<uint64_t *>(&extra));
  return extended;
}

HoneOutcome DeviceKernel::launch(const Dispatch &dispatch, const HoneLaunch &launch) const {
  std::vector<void *> extended;
  if (dispatch.kernelCount && (!variables_.empty() || dispatch.extraCount))
    extended = argumentsOf(dispatch, launch);
  void **arguments = extended.empty() ? launch.arguments : extended.data();

  if (dispatch.watch)
    dispatch.watch->start(launch.config.stream);
  const auto makeCopy = [&](const DeviceCopy &copy) {
    return driver_.memcpyDtoDAsync(copy.to, copy.from, copy.bytes, launch.config.stream) == CUDA_SUCCESS;
  };
  const bool started =
      std::ranges::all_of(dispatch.copies, makeCopy) &&
      launchKernel(dispatch.kernelCount ? dispatch.kernels.front() : asGeneric(launch), arguments, launch);
  HoneOutcome outcome = started ? HoneOutcome::Launched : HoneOutcome::Declined;
  // After the first there is no way back to the generic kernel. All have passed the same checks, which leaves
  // a fault of the device or a driver short of memory. Either fails a whole launch too.
  for (size_t next = 1; next < dispatch.kernelCount && outcome == HoneOutcome::Launched; ++next)
    if (!launchKernel(dispatch.kernels[next], arguments, launch)) {
      log("CUDA has refused a later part of a split kernel");
      outcome = HoneOutcome::Failed;
    }
  // A plan that has stopped halfway has left its counters in any state.
  if (started && dispatch.made)
    *dispatch.made = outcome == HoneOutcome::Launched ? *dispatch.made + 1 : 0;
  if (dispatch.watch)
    dispatch.watch->stop(launch.config.stream, outcome == HoneOutcome::Launched);
  return outcome;
}

bool DeviceKernel::launchKernel(const KernelLaunch &planned, void **arguments,
                                const HoneLaunch &launch) const {
  const auto &[function, grid, block, bytes] = planned;
  const auto sharedBytes = static_cast<unsigned>(bytes);
  CUstream stream = launch.config.stream;
  if (launch.cooperative)
    return driver_.launchCooperativeKernel(function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                                           sharedBytes, stream, arguments) == CUDA_SUCCESS;
  if (launch.config.numAttrs == 0)
    return driver_.launchKernel(function, grid.x, grid.y, grid.z, block.x, block.y, block.z, sharedBytes,
                                stream, arguments, nullptr) == CUDA_SUCCESS;
  auto *attributes = reinterpret_cast<CUlaunchAttribute *>(launch.config.attrs);
  const CUlaunchConfig config{grid.x,  grid.y,      grid.z, block.x,    block.y,
                              block.z, sharedBytes, stream, attributes, launch.config.numAttrs};
  return driver_.launchKernelEx(&config, function, arguments, nullptr) == CUDA_SUCCESS;
}

} // namespace hone::runtime
