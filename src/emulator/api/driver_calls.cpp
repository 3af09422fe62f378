// The part of the driver API that cudaGetDriverEntryPoint serves. These calls leave the runtime's last error
// alone.

#include "emulator/api/call.h"
#include "emulator/api/device.h"
#include "emulator/api/launching.h"
#include "gpu/fatbin_reader.h"
#include "support/error.h"
#include "support/log.h"

#include <cuda.h>

namespace hone::emulator {
namespace {

/// The two APIs number their errors alike, but the driver has no "invalid configuration".
CUresult resultOf(const auto &action) {
  const cudaError_t status = statusOf(action);
  return static_cast<CUresult>(status == cudaErrorInvalidConfiguration ? cudaErrorInvalidValue : status);
}

CUresult driverCall(const auto &action) {
  return resultOf([&] {
    require(thisThread.hasContext, cudaErrorDeviceUninitialized);
    require(Context::existing() != nullptr, cudaErrorContextIsDestroyed);
    Context::existing()->requireHealthy();
    action(*Context::existing());
  });
}

/// As on a GPU, the primary context keeps its handle through a reset.
CUcontext primaryHandle() {
  static char identity;
  return reinterpret_cast<CUcontext>(&identity);
}

CUresult getCurrentContext(CUcontext *context) {
  if (!context)
    return CUDA_ERROR_INVALID_VALUE;
  *context = thisThread.hasContext ? primaryHandle() : nullptr;
  return CUDA_SUCCESS;
}

CUresult getContextId(CUcontext context, unsigned long long *id) {
  if (!id)
    return CUDA_ERROR_INVALID_VALUE;
  if (context ? context != primaryHandle() : !thisThread.hasContext)
    return CUDA_ERROR_INVALID_CONTEXT;
  *id = Context::currentId();
  return CUDA_SUCCESS;
}

CUresult getContextDevice(CUdevice *device) {
  return driverCall([&](Context &) { output(device) = 0; });
}

CUresult getDeviceAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
  return resultOf([&] {
    require(device == 0, cudaErrorInvalidDevice);
    output(value) = deviceAttribute(static_cast<cudaDeviceAttr>(attribute));
  });
}

/// Turns what is wrong with device code into a status, and says more under HONE_LOG.
void readingCode(const auto &action) {
  try {
    action();
  } catch (const Error &error) {
    log("the emulator cannot load a module: {}", error.what());
    throw ApiError{cudaErrorInvalidKernelImage};
  }
}

CUresult loadModule(CUmodule *module, const void *image) {
  return driverCall([&](Context &context) {
    require(module && image);
    context.streams.requireSafeToCall();
    readingCode([&] {
      DeviceCode code = fatbinAt(image).empty() ? DeviceCode{.ptx = {static_cast<const char *>(image)}}
                                                : DeviceCode::fromFatbin(image);
      *module = context.modules.add<CUmodule>(std::make_unique<Module>(std::move(code), context.memory));
    });
  });
}

CUresult unloadModule(CUmodule module) {
  return driverCall([&](Context &context) { context.unload(context.modules.at(module)); });
}

CUresult getFunction(CUfunction *function, CUmodule module, const char *name) {
  return driverCall([&](Context &context) {
    require(function && name);
    readingCode([&] {
      *function = reinterpret_cast<CUfunction>(&context.function(context.modules.at(module), name));
    });
  });
}

CUresult getGlobal(CUdeviceptr *address, size_t *size, CUmodule module, const char *name) {
  return driverCall([&](Context &context) {
    require(name != nullptr);
    const Symbol *symbol = context.modules.at(module).program.find(name);
    require(symbol && symbol->storage.data(), cudaErrorSymbolNotFound);
    if (address)
      *address = reinterpret_cast<CUdeviceptr>(symbol->storage.data());
    if (size)
      *size = symbol->storage.size();
  });
}

CUresult getModuleOf(CUmodule *module, CUfunction function) {
  return driverCall([&](Context &context) {
    output(module) = reinterpret_cast<CUmodule>(&context.functions.at(function).module);
  });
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

CUresult getFunctionAttribute(int *value, CUfunction_attribute attribute, CUfunction function) {
  return driverCall([&](Context &context) {
    output(value) = attributeOf(context.functions.at(function).attributes, attribute);
  });
}

CUresult setFunctionAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  return driverCall([&](Context &context) {
    context.functions.at(function).setAttribute(static_cast<cudaFuncAttribute>(attribute), value);
  });
}

CUresult getMaxActiveBlocks(int *blocks, CUfunction function, int threads, size_t sharedBytes) {
  return driverCall([&](Context &context) {
    output(blocks) = maxActiveBlocks(context.functions.at(function), threads, sharedBytes);
  });
}

/// Arguments that are already packed, as `extra` gives them.
std::vector<std::byte> packedArguments(const Function &function, void **extra) {
  const std::byte *buffer = nullptr;
  const size_t *size = nullptr;
  for (; *extra != CU_LAUNCH_PARAM_END; extra += 2)
    if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER)
      buffer = static_cast<const std::byte *>(extra[1]);
    else if (*extra == CU_LAUNCH_PARAM_BUFFER_SIZE)
      size = static_cast<const size_t *>(extra[1]);
  require(buffer && size && *size >= function.kernel->parameterBytes);
  return {buffer, buffer + function.kernel->parameterBytes};
}

CUresult launch(CUfunction handle, LaunchRequest request, void **arguments, void **extra,
                std::span<const cudaLaunchAttribute> attributes = {}) {
  return driverCall([&](Context &context) {
    Function &function = context.functions.at(handle);
    require(!arguments || !extra);
    request.apply(attributes);
    launchKernel(context, function, request,
                 extra ? packedArguments(function, extra) : packArguments(function, arguments));
  });
}

CUresult launchPlainly(CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned blockX,
                       unsigned blockY, unsigned blockZ, unsigned sharedBytes, CUstream stream,
                       void **arguments, void **extra) {
  return launch(function, {{gridX, gridY, gridZ}, {blockX, blockY, blockZ}, sharedBytes, stream}, arguments,
                extra);
}

CUresult launchCooperatively(CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ,
                             unsigned blockX, unsigned blockY, unsigned blockZ, unsigned sharedBytes,
                             CUstream stream, void **arguments) {
  return launch(function, {{gridX, gridY, gridZ}, {blockX, blockY, blockZ}, sharedBytes, stream, true},
                arguments, nullptr);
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
                arguments, extra,
                {reinterpret_cast<const cudaLaunchAttribute *>(config->attrs), config->numAttrs});
}

CUresult isCapturing(CUstream stream, CUstreamCaptureStatus *status) {
  return driverCall([&](Context &context) {
    output(status) = static_cast<CUstreamCaptureStatus>(context.streams.captureStatus(stream));
  });
}

CUresult getLoadingMode(CUmoduleLoadingMode *mode) {
  return driverCall([&](Context &) { output(mode) = CU_MODULE_LAZY_LOADING; });
}

CUresult queryStream(CUstream stream) {
  return driverCall([&](Context &context) { context.streams.requireNotCapturing(stream); });
}

CUresult exchangeCaptureMode(CUstreamCaptureMode *mode) {
  if (!mode)
    return CUDA_ERROR_INVALID_VALUE;
  *mode = static_cast<CUstreamCaptureMode>(
      std::exchange(thisThread.captureMode, static_cast<cudaStreamCaptureMode>(*mode)));
  return CUDA_SUCCESS;
}

/// `allocation` is empty for an unknown pointer, whose attributes are all 0.
void describePointer(Context &context, const Allocation &allocation, CUpointer_attribute attribute,
                     void *value) {
  const auto give = [&]<class T>(T known) {
    output(static_cast<T *>(value)) = allocation.start ? known : T{};
  };
  switch (attribute) {
  case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
    return give(CUdeviceptr{allocation.address()});
  case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
    return give(allocation.size);
  case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
    return give(allocation.kind == Allocation::Kind::Device);
  case CU_POINTER_ATTRIBUTE_IS_MANAGED:
    return give(allocation.kind == Allocation::Kind::Managed);
  case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
    return give(allocation.kind == Allocation::Kind::Pooled ? context.defaultPool() : nullptr);
  case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
    return give(unsigned{allocation.isOnHost() ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE});
  default:
    fail("the emulator does not support attribute {} of cuPointerGetAttributes", fmt::underlying(attribute));
  }
}

CUresult getPointerAttributes(unsigned count, CUpointer_attribute *attributes, void **values,
                              CUdeviceptr address) {
  return driverCall([&](Context &context) {
    require(attributes && values);
    const Allocation *allocation = context.memory.find(uint64_t{address});
    for (unsigned index = 0; index < count; ++index)
      describePointer(context, allocation ? *allocation : Allocation{}, attributes[index], values[index]);
  });
}

/// The declaration in cuda.h checks the implementation's type.
template <class Declared> void *as(Declared *implementation) {
  return reinterpret_cast<void *>(implementation);
}

void *entryPoint(std::string_view name, unsigned version) {
  // CUDA 13 gave it a second parameter.
  constexpr unsigned contextDeviceChanged = 13000;
  const std::pair<std::string_view, void *> entryPoints[] = {
      {"cuCtxGetCurrent", as<decltype(cuCtxGetCurrent)>(getCurrentContext)},
      {"cuCtxGetDevice",
       version < contextDeviceChanged ? as<CUresult(CUdevice *)>(getContextDevice) : nullptr},
      {"cuCtxGetId", as<decltype(cuCtxGetId)>(getContextId)},
      {"cuDeviceGetAttribute", as<decltype(cuDeviceGetAttribute)>(getDeviceAttribute)},
      {"cuFuncGetAttribute", as<decltype(cuFuncGetAttribute)>(getFunctionAttribute)},
      {"cuFuncGetModule", as<decltype(cuFuncGetModule)>(getModuleOf)},
      {"cuFuncSetAttribute", as<decltype(cuFuncSetAttribute)>(setFunctionAttribute)},
      {"cuLaunchCooperativeKernel", as<decltype(cuLaunchCooperativeKernel)>(launchCooperatively)},
      {"cuLaunchKernel", as<decltype(cuLaunchKernel)>(launchPlainly)},
      {"cuLaunchKernelEx", as<decltype(cuLaunchKernelEx)>(launchWithAttributes)},
      {"cuModuleGetFunction", as<decltype(cuModuleGetFunction)>(getFunction)},
      {"cuModuleGetGlobal", as<decltype(cuModuleGetGlobal)>(getGlobal)},
      {"cuModuleGetLoadingMode", as<decltype(cuModuleGetLoadingMode)>(getLoadingMode)},
      {"cuModuleLoadData", as<decltype(cuModuleLoadData)>(loadModule)},
      {"cuModuleUnload", as<decltype(cuModuleUnload)>(unloadModule)},
      {"cuOccupancyMaxActiveBlocksPerMultiprocessor",
       as<decltype(cuOccupancyMaxActiveBlocksPerMultiprocessor)>(getMaxActiveBlocks)},
      {"cuPointerGetAttributes", as<decltype(cuPointerGetAttributes)>(getPointerAttributes)},
      {"cuStreamIsCapturing", as<decltype(cuStreamIsCapturing)>(isCapturing)},
      {"cuStreamQuery", as<decltype(cuStreamQuery)>(queryStream)},
      {"cuThreadExchangeStreamCaptureMode",
       as<decltype(cuThreadExchangeStreamCaptureMode)>(exchangeCaptureMode)},
  };
  for (const auto &[candidate, address] : entryPoints)
    if (candidate == name)
      return address;
  return nullptr;
}

} // namespace
} // namespace hone::emulator

using namespace hone::emulator;

cudaError_t cudaGetDriverEntryPointByVersion(const char *name, void **address, unsigned version,
                                             unsigned long long, cudaDriverEntryPointQueryResult *result) {
  return deviceQuery([&] {
    require(name != nullptr);
    output(address) = entryPoint(name, version);
    if (!*address)
      hone::printNote(fmt::format("the emulator does not support {}", name));
    if (result)
      *result = *address ? cudaDriverEntryPointSuccess : cudaDriverEntryPointSymbolNotFound;
  });
}

cudaError_t cudaGetDriverEntryPoint(const char *name, void **address, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult *result) {
  return cudaGetDriverEntryPointByVersion(name, address, CUDART_VERSION, flags, result);
}
