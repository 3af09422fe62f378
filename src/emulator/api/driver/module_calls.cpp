// The driver's calls for modules, libraries, linking, functions and launches.

#include "emulator/api/core/address_space.h"
#include "emulator/api/core/images.h"
#include "emulator/api/core/launching.h"
#include "emulator/api/core/registry.h"
#include "emulator/api/driver/driver_call.h"
#include "support/environment.h"

namespace hone::emulator {
namespace {

/// A CUlinkState points to one. The emulator links PTX when it loads it, so this only collects.
struct Link {
  DeviceCode code;
  std::string image;
};

Handles<Link> &links() {
  static auto &all = *new Handles<Link>;
  return all;
}

/// Most options steer a compiler that the emulator does not have. The others ask for its logs and time.
void answerOptions(unsigned count, const CUjit_option *options, void **values) {
  require(count == 0 || (options && values));
  const auto valueOf = [&](CUjit_option option) {
    const auto *found = std::find(options, options + count, option);
    return found != options + count ? &values[found - options] : nullptr;
  };
  for (const auto &[buffer, size] : {std::pair{CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES},
                                     {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES}})
    if (valueOf(size) && std::exchange(*valueOf(size), nullptr) && valueOf(buffer) && *valueOf(buffer))
      *static_cast<char *>(*valueOf(buffer)) = '\0';
  giveIfWanted(valueOf(CU_JIT_WALL_TIME), nullptr);
}

CUresult load(CUmodule *module, const auto &readCode) {
  return driverCall([&](Context &context) {
    require(module != nullptr);
    Capture::requireSafeToCall();
    // A GPU may wait so, which deadlocks a program whose running kernel needs a later launch.
    scheduler().waitUntilIdle(context);
    context.requireHealthy();
    readingCode([&] { *module = reinterpret_cast<CUmodule>(&context.load(readCode())); });
  });
}

CUresult loadWithOptions(CUmodule *module, const void *image, unsigned count, CUjit_option *options,
                         void **values) {
  return load(module, [&] {
    require(image != nullptr);
    answerOptions(count, options, values);
    return codeInImage(image);
  });
}

CUresult loadImage(CUmodule *module, const void *image) {
  return loadWithOptions(module, image, 0, nullptr, nullptr);
}

CUresult loadFile(CUmodule *module, const char *path) {
  return load(module, [&] { return codeInFile(path); });
}

CUresult unloadModule(CUmodule handle) {
  return driverCall([&](Context &) {
    const std::shared_ptr<Context> owner = objects().modules.at(handle).context.shared_from_this();
    scheduler().waitUntilIdle(*owner);
    owner->unload(objects().modules.at(handle));
  });
}

CUresult getFunction(CUfunction *function, CUmodule module, const char *name) {
  return driverCall([&](Context &) {
    require(function && name);
    readingCode(
        [&] { *function = reinterpret_cast<CUfunction>(&objects().modules.at(module).function(name)); });
  });
}

CUresult getGlobal(CUdeviceptr *address, size_t *size, CUmodule module, const char *name) {
  return driverCall([&](Context &) {
    require(name != nullptr);
    const Symbol *symbol = objects().modules.at(module).program.find(name);
    require(symbol && symbol->storage.data(), cudaErrorSymbolNotFound);
    // Naming it makes it a region, which peers can use.
    addressSpace().find(symbol->storage.data());
    giveIfWanted(address, reinterpret_cast<CUdeviceptr>(symbol->storage.data()));
    giveIfWanted(size, symbol->storage.size());
  });
}

CUresult getLoadingMode(CUmoduleLoadingMode *mode) {
  return driverQuery([&] {
    output(mode) =
        environmentValue("CUDA_MODULE_LOADING") == "EAGER" ? CU_MODULE_EAGER_LOADING : CU_MODULE_LAZY_LOADING;
  });
}

CUresult getModuleOfLibrary(CUmodule *module, CUlibrary library) {
  return driverCall([&](Context &context) {
    output(module) =
        reinterpret_cast<CUmodule>(&Registry::load(context, Registry::instance().library(library)));
  });
}

CUresult getLibraryOfKernel(CUlibrary *library, CUkernel kernel) {
  return driverQuery([&] {
    Registry::Binary &binary = Registry::instance().libraryOf(kernel);
    readingCode([&] { Registry::instance().nameKernels(binary); });
    output(library) = reinterpret_cast<CUlibrary>(&binary);
  });
}

CUresult createLink(unsigned count, CUjit_option *options, void **values, CUlinkState *link) {
  return driverCall([&](Context &) {
    require(link != nullptr);
    answerOptions(count, options, values);
    *link = links().add<CUlinkState>(std::make_shared<Link>());
  });
}

CUresult addToLink(CUlinkState handle, CUjitInputType type, const auto &readCode) {
  return driverCall([&](Context &) {
    Link &link = links().at(handle);
    if (type != CU_JIT_INPUT_PTX && type != CU_JIT_INPUT_CUBIN && type != CU_JIT_INPUT_FATBINARY)
      fail("the emulator does not support linking objects, archives or LTO IR at run time; link PTX or "
           "fatbins");
    readingCode([&] {
      DeviceCode code = readCode();
      std::ranges::move(code.ptx, std::back_inserter(link.code.ptx));
    });
  });
}

CUresult linkData(CUlinkState link, CUjitInputType type, void *data, size_t size, const char *, unsigned,
                  CUjit_option *, void **) {
  return addToLink(link, type, [&] {
    require(data != nullptr);
    return codeInImage({static_cast<const char *>(data), size});
  });
}

CUresult linkFile(CUlinkState link, CUjitInputType type, const char *path, unsigned, CUjit_option *,
                  void **) {
  return addToLink(link, type, [&] { return codeInFile(path); });
}

CUresult completeLink(CUlinkState handle, void **image, size_t *size) {
  return driverCall([&](Context &) {
    Link &link = links().at(handle);
    link.image = linkedImageOf(link.code);
    output(image) = link.image.data();
    giveIfWanted(size, link.image.size() + 1);
  });
}

CUresult destroyLink(CUlinkState link) {
  return driverQuery([&] { links().remove(link); });
}

/// `handle` is a CUfunction or a CUkernel.
CUresult withFunction(const void *handle, const auto &action) {
  return driverCall([&](Context &context) { action(Registry::instance().function(context, handle)); });
}

CUresult getModuleOf(CUmodule *module, CUfunction handle) {
  return withFunction(
      handle, [&](Function &function) { output(module) = reinterpret_cast<CUmodule>(&function.module); });
}

int attributeOf(const cudaFuncAttributes &attributes, CUfunction_attribute attribute) {
  // In the order of CUfunction_attribute.
  const int values[] = {attributes.maxThreadsPerBlock,
                        static_cast<int>(attributes.sharedSizeBytes),
                        static_cast<int>(attributes.constSizeBytes),
                        static_cast<int>(attributes.localSizeBytes),
                        attributes.numRegs,
                        attributes.ptxVersion,
                        attributes.binaryVersion,
                        attributes.cacheModeCA,
                        attributes.maxDynamicSharedSizeBytes,
                        attributes.preferredShmemCarveout,
                        attributes.clusterDimMustBeSet,
                        attributes.requiredClusterWidth,
                        attributes.requiredClusterHeight,
                        attributes.requiredClusterDepth,
                        attributes.nonPortableClusterSizeAllowed,
                        attributes.clusterSchedulingPolicyPreference};
  require(static_cast<size_t>(attribute) < std::size(values));
  return values[attribute];
}

CUresult getFunctionAttribute(int *value, CUfunction_attribute attribute, CUfunction handle) {
  return withFunction(
      handle, [&](Function &function) { output(value) = attributeOf(function.attributes, attribute); });
}

Function &kernelOn(CUdevice device, CUkernel kernel) {
  const bool isCurrent =
      thisThread.context && thisThread.context->live && thisThread.context->device == device;
  return Registry::instance().function(
      *(isCurrent ? *thisThread.context : ContextHandle::primary(device)).start(), kernel);
}

CUresult getKernelAttribute(int *value, CUfunction_attribute attribute, CUkernel kernel, CUdevice device) {
  return driverQuery([&] { output(value) = attributeOf(kernelOn(device, kernel).attributes, attribute); });
}

CUresult setKernelAttribute(CUfunction_attribute attribute, int value, CUkernel kernel, CUdevice device) {
  return driverQuery(
      [&] { kernelOn(device, kernel).setAttribute(static_cast<cudaFuncAttribute>(attribute), value); });
}

CUresult setKernelCachePreference(CUkernel kernel, CUfunc_cache preference, CUdevice device) {
  return driverQuery([&] {
    kernelOn(device, kernel);
    require(preference <= CU_FUNC_CACHE_PREFER_EQUAL);
  });
}

template <auto Query> CUresult askOfClusters(int *answer, CUfunction function, const CUlaunchConfig *given) {
  return driverCall([&](Context &) {
    const CUlaunchConfig &launch = output(given);
    const cudaLaunchConfig_t config{{launch.gridDimX, launch.gridDimY, launch.gridDimZ},
                                    {launch.blockDimX, launch.blockDimY, launch.blockDimZ},
                                    launch.sharedMemBytes,
                                    launch.hStream,
                                    Converted{launch.attrs},
                                    launch.numAttrs};
    callRuntime([&] { return Query(answer, function, &config); });
  });
}

/// The largest block that keeps the most threads resident.
CUresult suggestBlockSize(int *grid, int *block, CUfunction handle, CUoccupancyB2DSize sharedBytesFor,
                          size_t sharedBytes, int limit) {
  return withFunction(handle, [&](Function &function) {
    constexpr int warpSize = 32;
    require(grid && block && limit >= 0);
    const int most = std::min(limit != 0 ? limit : INT_MAX, function.attributes.maxThreadsPerBlock);
    int bestBlocks = 0, bestThreads = 0;
    for (int threads = most; threads > 0; threads = (threads - 1) / warpSize * warpSize)
      if (const int blocks =
              maxActiveBlocks(function, threads, sharedBytesFor ? sharedBytesFor(threads) : sharedBytes);
          blocks * threads > bestBlocks * bestThreads) {
        bestBlocks = blocks;
        bestThreads = threads;
      }
    *grid = bestBlocks * emulatedDevice().multiprocessors;
    *block = bestThreads;
  });
}

CUresult suggestBlockSizeWithFlags(int *grid, int *block, CUfunction function,
                                   CUoccupancyB2DSize sharedBytesFor, size_t sharedBytes, int limit,
                                   unsigned) {
  return suggestBlockSize(grid, block, function, sharedBytesFor, sharedBytes, limit);
}

CUresult launch(CUfunction handle, const LaunchRequest &request, Arguments arguments,
                std::span<const cudaLaunchAttribute> attributes = {}) {
  return driverCall([&](Context &context) {
    submit(context,
           launchOf(Registry::instance().function(context, handle), handle, request, arguments, attributes));
  });
}

CUresult launchPlainly(CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned blockX,
                       unsigned blockY, unsigned blockZ, unsigned sharedBytes, CUstream stream,
                       void **arguments, void **extra) {
  return launch(function, {{gridX, gridY, gridZ}, {blockX, blockY, blockZ}, sharedBytes, stream},
                {arguments, extra});
}

CUresult launchCooperatively(CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ,
                             unsigned blockX, unsigned blockY, unsigned blockZ, unsigned sharedBytes,
                             CUstream stream, void **arguments) {
  return launch(function, {{gridX, gridY, gridZ}, {blockX, blockY, blockZ}, sharedBytes, stream, true},
                {arguments});
}

CUresult launchWithAttributes(const CUlaunchConfig *config, CUfunction function, void **arguments,
                              void **extra) {
  static_assert(sizeof(CUlaunchAttribute) == sizeof(cudaLaunchAttribute));
  if (!config)
    return CUDA_ERROR_INVALID_VALUE;
  return launch(function,
                {{config->gridDimX, config->gridDimY, config->gridDimZ},
                 {config->blockDimX, config->blockDimY, config->blockDimZ},
                 config->sharedMemBytes,
                 config->hStream},
                {arguments, extra},
                {reinterpret_cast<const cudaLaunchAttribute *>(config->attrs), config->numAttrs});
}

} // namespace

EntryPoints moduleEntryPoints() {
  return {
      DRIVER_CALL(cuModuleLoad, loadFile),
      DRIVER_CALL(cuModuleLoadData, loadImage),
      DRIVER_CALL(cuModuleLoadDataEx, loadWithOptions),
      DRIVER_CALL(cuModuleLoadFatBinary, loadImage),
      DRIVER_CALL(cuModuleUnload, unloadModule),
      DRIVER_CALL(cuModuleGetFunction, getFunction),
      DRIVER_CALL(cuModuleGetGlobal, getGlobal),
      DRIVER_CALL(cuModuleGetLoadingMode, getLoadingMode),
      SAME_QUERY(cuLibraryLoadData, cudaLibraryLoadData),
      SAME_QUERY(cuLibraryLoadFromFile, cudaLibraryLoadFromFile),
      SAME_QUERY(cuLibraryUnload, cudaLibraryUnload),
      SAME_QUERY(cuLibraryGetKernel, cudaLibraryGetKernel),
      SAME_QUERY(cuLibraryGetKernelCount, cudaLibraryGetKernelCount),
      SAME_QUERY(cuLibraryEnumerateKernels, cudaLibraryEnumerateKernels),
      SAME_CALL(cuLibraryGetGlobal, cudaLibraryGetGlobal),
      SAME_CALL(cuLibraryGetManaged, cudaLibraryGetManaged),
      DRIVER_CALL(cuLibraryGetModule, getModuleOfLibrary),
      SAME_CALL(cuKernelGetFunction, cudaGetFuncBySymbol),
      DRIVER_CALL(cuKernelGetLibrary, getLibraryOfKernel),
      SAME_CALL(cuKernelGetName, cudaFuncGetName),
      SAME_CALL(cuKernelGetParamInfo, cudaFuncGetParamInfo),
      DRIVER_CALL(cuKernelGetAttribute, getKernelAttribute),
      DRIVER_CALL(cuKernelSetAttribute, setKernelAttribute),
      DRIVER_CALL(cuKernelSetCacheConfig, setKernelCachePreference),
      DRIVER_CALL(cuLinkCreate, createLink),
      DRIVER_CALL(cuLinkAddData, linkData),
      DRIVER_CALL(cuLinkAddFile, linkFile),
      DRIVER_CALL(cuLinkComplete, completeLink),
      DRIVER_CALL(cuLinkDestroy, destroyLink),
      DRIVER_CALL(cuFuncGetModule, getModuleOf),
      DRIVER_CALL(cuFuncGetAttribute, getFunctionAttribute),
      SAME_CALL(cuFuncSetAttribute, cudaFuncSetAttribute),
      SAME_CALL(cuFuncSetCacheConfig, cudaFuncSetCacheConfig),
      SAME_CALL(cuFuncGetName, cudaFuncGetName),
      SAME_CALL(cuFuncGetParamInfo, cudaFuncGetParamInfo),
      SAME_CALL(cuOccupancyMaxActiveBlocksPerMultiprocessor, cudaOccupancyMaxActiveBlocksPerMultiprocessor),
      SAME_CALL(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
                cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags),
      SAME_CALL(cuOccupancyAvailableDynamicSMemPerBlock, cudaOccupancyAvailableDynamicSMemPerBlock),
      DRIVER_CALL(cuOccupancyMaxPotentialBlockSize, suggestBlockSize),
      DRIVER_CALL(cuOccupancyMaxPotentialBlockSizeWithFlags, suggestBlockSizeWithFlags),
      DRIVER_CALL(cuOccupancyMaxActiveClusters, askOfClusters<cudaOccupancyMaxActiveClusters>),
      DRIVER_CALL(cuOccupancyMaxPotentialClusterSize, askOfClusters<cudaOccupancyMaxPotentialClusterSize>),
      DRIVER_CALL(cuLaunchKernel, launchPlainly),
      DRIVER_CALL(cuLaunchCooperativeKernel, launchCooperatively),
      DRIVER_CALL(cuLaunchKernelEx, launchWithAttributes)};
}

} // namespace hone::emulator
