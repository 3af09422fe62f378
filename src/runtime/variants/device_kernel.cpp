#include "runtime/variants/device_kernel.h"

#include "support/error.h"
#include "support/log.h"

#include <algorithm>
#include <span>
#include <utility>

namespace hone::runtime {
namespace {

static_assert(sizeof(cudaLaunchAttribute) == sizeof(CUlaunchAttribute));

bool isCooperative(const HoneLaunch &launch) {
  return launch.cooperative || std::ranges::any_of(std::span(launch.config.attrs, launch.config.numAttrs),
                                                   [](const auto &attribute) {
                                                     return attribute.id == cudaLaunchAttributeCooperative &&
                                                            attribute.val.cooperative;
                                                   });
}

} // namespace

DeviceKernel::DeviceKernel(const DriverApi &driver, CUfunction generic,
                           const protocol::KernelSummary &summary)
    : driver_(driver), generic_(generic), parameterCount_(summary.parameterCount), mayWait_(summary.mayWait),
      maxThreads_(driver.attribute(generic, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)),
      registers_(driver.attribute(generic, CU_FUNC_ATTRIBUTE_NUM_REGS)),
      localBytes_(driver.attribute(generic, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)) {
  checkDriver(driver.ctxGetDevice(&ordinal_), "cuCtxGetDevice");
  deviceArch_ = driver.attribute(ordinal_, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) * 10 +
                driver.attribute(ordinal_, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  multiprocessors_ = driver.attribute(ordinal_, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);

  if (summary.variables.empty())
    return;
  const RelaxedCapture relaxed(driver);
  CUmodule module = nullptr;
  checkDriver(driver.funcGetModule(&module, generic), "cuFuncGetModule");
  for (const std::string &name : summary.variables) {
    CUdeviceptr address = 0;
    size_t size = 0;
    if (driver.moduleGetGlobal(&address, &size, module, name.c_str()) != CUDA_SUCCESS)
      fail("its module does not give the address of {}", name);
    variables_.push_back({address, address + size});
  }
}

bool DeviceKernel::accepts(const HoneLaunch &launch) const {
  const cudaLaunchConfig_t &config = launch.config;
  const auto within = [](const dim3 &shape, const dim3 &limit) {
    return shape.x - 1 < limit.x && shape.y - 1 < limit.y && shape.z - 1 < limit.z;
  };
  return within(config.gridDim, {INT32_MAX, 65535, 65535}) && within(config.blockDim, {1024, 1024, 64}) &&
         volume(config.blockDim) <= static_cast<uint64_t>(maxThreads_) &&
         config.dynamicSmemBytes <= UINT32_MAX && (launch.arguments || !parameterCount_) &&
         (config.attrs || !config.numAttrs);
}

uint64_t DeviceKernel::sharedBytes(const HoneLaunch &launch) const {
  return driver_.attribute(generic_, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES) + launch.config.dynamicSmemBytes;
}

LoadedVariant DeviceKernel::adopt(const Loader::Module &module) const {
  if (!module.function)
    fail("{}", module.error);
  LoadedVariant loaded{.function = module.function};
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

bool DeviceKernel::copyAttribute(CUfunction_attribute attribute, LoadedVariant &variant, int &copied) const {
  const int value = driver_.attribute(generic_, attribute);
  if (value != copied && value != driver_.attribute(variant.function, attribute) &&
      driver_.funcSetAttribute(variant.function, attribute, value) != CUDA_SUCCESS)
    return false;
  copied = value;
  return true;
}

bool DeviceKernel::copyClusterShape(LoadedVariant &variant) const {
  const bool hadShape = variant.clusterWidth != 0;
  if (!copyAttribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, variant, variant.clusterWidth))
    return false;
  constexpr CUfunction_attribute rest[] = {CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT,
                                           CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH,
                                           CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED,
                                           CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE};
  return (variant.clusterWidth == 0 && !hadShape) ||
         std::ranges::all_of(rest, [&](CUfunction_attribute attribute) {
           int copied = -1;
           return copyAttribute(attribute, variant, copied);
         });
}

uint64_t DeviceKernel::residentBlocks(CUfunction function, const HoneLaunch &launch) const {
  int blocks = 0;
  checkDriver(driver_.occupancy(&blocks, function, static_cast<int>(volume(launch.config.blockDim)),
                                launch.config.dynamicSmemBytes),
              "cuOccupancyMaxActiveBlocksPerMultiprocessor");
  return static_cast<uint64_t>(blocks) * multiprocessors_;
}

/// Blocks that wait for each other must be resident together, whether or not the launch says so.
bool DeviceKernel::keepsResidency(const LoadedVariant &variant, const HoneLaunch &launch) const {
  const bool cooperative = isCooperative(launch);
  if (!cooperative && (!mayWait_ || variant.registers <= registers_))
    return true;
  const uint64_t blocks = volume(launch.config.gridDim);
  const uint64_t generic = residentBlocks(generic_, launch);
  return (!cooperative || blocks <= generic) &&
         std::min(blocks, generic) <= residentBlocks(variant.function, launch);
}

bool DeviceKernel::prepare(LoadedVariant &variant, const HoneLaunch &launch) const {
  const size_t sharedBytes = launch.config.dynamicSmemBytes;
  if (sharedBytes &&
      (!copyAttribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, variant, variant.maxDynamicShared) ||
       sharedBytes > static_cast<size_t>(variant.maxDynamicShared)))
    return false;
  return volume(launch.config.blockDim) <= static_cast<uint64_t>(variant.maxThreads) &&
         copyAttribute(CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, variant, variant.carveout) &&
         (deviceArch_ < 90 || copyClusterShape(variant)) && keepsResidency(variant, launch);
}

HoneOutcome DeviceKernel::launch(const Choice &choice, const HoneLaunch &original) const {
  HoneLaunch launch = original;
  along(launch.config.gridDim, choice.coarsening.axis) /= choice.coarsening.factor;
  std::vector<void *> extended;
  if (choice.function && (!variables_.empty() || choice.extraCount)) {
    extended.reserve(parameterCount_ + variables_.size() + choice.extraCount);
    extended.assign(launch.arguments, launch.arguments + parameterCount_);
    for (const AddressRange &variable : variables_)
      extended.push_back(const_cast<uint64_t *>(&variable.begin));
    for (const uint64_t &extra : std::span(choice.extras).first(choice.extraCount))
      extended.push_back(const_cast<uint64_t *>(&extra));
    launch.arguments = extended.data();
  }

  if (choice.watch)
    choice.watch->start(driver_, launch.config.stream);
  const bool launched = launchPart(choice.function ? choice.function : generic_, launch);
  const HoneOutcome outcome = !launched       ? HoneOutcome::Declined
                              : choice.second ? launchSecond(choice, launch)
                                              : HoneOutcome::Launched;
  if (launched && choice.made)
    ++*choice.made;
  if (choice.watch)
    choice.watch->stop(driver_, launch.config.stream, outcome == HoneOutcome::Launched);
  return outcome;
}

/// Half of the kernel has been launched, so there is no way back to the generic one. The parts have passed
/// the same checks, which leaves a fault of the device or a driver short of memory. Either fails a whole
/// launch too.
HoneOutcome DeviceKernel::launchSecond(const Choice &choice, HoneLaunch launch) const {
  if (choice.secondBlocks)
    launch.config.gridDim = choice.secondBlocks;
  if (launchPart(choice.second, launch))
    return HoneOutcome::Launched;
  log("CUDA has refused the second part of a split kernel");
  return HoneOutcome::Failed;
}

bool DeviceKernel::launchPart(CUfunction variant, const HoneLaunch &launch) const {
  void **arguments = launch.arguments;
  const auto &[grid, block, bytes, stream, attributes, attributeCount] = launch.config;
  const auto sharedBytes = static_cast<unsigned>(bytes);
  if (launch.cooperative)
    return driver_.launchCooperativeKernel(variant, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                                           sharedBytes, stream, arguments) == CUDA_SUCCESS;
  if (attributeCount == 0)
    return driver_.launchKernel(variant, grid.x, grid.y, grid.z, block.x, block.y, block.z, sharedBytes,
                                stream, arguments, nullptr) == CUDA_SUCCESS;
  const CUlaunchConfig config{grid.x,        grid.y,  grid.z,
                              block.x,       block.y, block.z,
                              sharedBytes,   stream,  reinterpret_cast<CUlaunchAttribute *>(attributes),
                              attributeCount};
  return driver_.launchKernelEx(&config, variant, arguments, nullptr) == CUDA_SUCCESS;
}

} // namespace hone::runtime
