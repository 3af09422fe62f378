#include "fake_driver.h"

#include <string_view>
#include <utility>

namespace hone::runtime {
namespace {

FakeDriver *fake = nullptr;

FakeDriver::Attributes &attributesOf(CUfunction function) {
  return *reinterpret_cast<FakeDriver::Attributes *>(function);
}

template <class T, class Value> CUresult give(T *result, Value value) {
  *result = (T)value;
  return CUDA_SUCCESS;
}

CUresult launch(CUfunction function, unsigned blocks, unsigned, unsigned, unsigned, unsigned, unsigned,
                unsigned, CUstream stream, void **) {
  std::exchange(fake->whileLaunching, [] {})();
  if (fake->names[function] == fake->refused)
    return CUDA_ERROR_OUT_OF_MEMORY;
  fake->launchedBlocks = blocks;
  fake->launchedStream = stream;
  fake->now += fake->milliseconds[fake->launchedNames.emplace_back(fake->names[function])];
  return give(&fake->launched, &attributesOf(function));
}

/// Two adjacent plain allocations of 0x1000 bytes from 0x1000, then three mappings, of which the first and
/// the last are the same memory.
CUresult describePointer(unsigned count, CUpointer_attribute *names, void **answers, CUdeviceptr pointer) {
  ++fake->questions;
  for (unsigned i = 0; i < count && pointer >= 0x1000 && pointer < 0x6000; ++i)
    if (names[i] == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR ||
        names[i] == CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR)
      give(static_cast<CUdeviceptr *>(answers[i]), pointer & ~0xfffULL);
    else if (names[i] == CU_POINTER_ATTRIBUTE_RANGE_SIZE || names[i] == CU_POINTER_ATTRIBUTE_MAPPING_SIZE)
      give(static_cast<size_t *>(answers[i]), 0x1000);
    else if (names[i] == CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE)
      give(static_cast<bool *>(answers[i]), pointer < 0x3000);
    else if (names[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
      give(static_cast<unsigned *>(answers[i]), CU_MEMORYTYPE_DEVICE);
    else if (names[i] == CU_POINTER_ATTRIBUTE_MEMORY_BLOCK_ID)
      give(static_cast<uint64_t *>(answers[i]), pointer / 0x1000 % 2);
  return CUDA_SUCCESS;
}

template <class Lambda> void *address(Lambda lambda) { return reinterpret_cast<void *>(+lambda); }

void *entryPoint(std::string_view name) {
  static const std::map<std::string_view, void *> entries = {
      {"cuCtxGetCurrent", address([](CUcontext *context) {
         ++fake->questions;
         return give(context, fake);
       })},
      {"cuCtxGetId", address([](CUcontext, unsigned long long *id) {
         ++fake->questions;
         return give(id, FakeDriver::context);
       })},
      {"cuCtxGetDevice", address([](CUdevice *device) { return give(device, 0); })},
      {"cuDeviceGetAttribute", address([](int *value, CUdevice_attribute name, CUdevice) {
         return give(value, name == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR ? 0 : 9);
       })},
      {"cuModuleGetLoadingMode",
       address([](CUmoduleLoadingMode *mode) { return give(mode, fake->loadingMode); })},
      {"cuModuleLoadData", address([](CUmodule *module, const void *) {
         std::exchange(fake->whileLoading, [] {})();
         fake->modeAtLoad = fake->captureMode;
         return give(module, &fake->loaded.emplace_back(fake->variant));
       })},
      {"cuModuleGetFunction", address([](CUfunction *function, CUmodule module, const char *name) {
         fake->names[reinterpret_cast<CUfunction>(module)] = name;
         return give(function, module);
       })},
      {"cuFuncGetAttribute", address([](int *value, CUfunction_attribute name, CUfunction function) {
         ++fake->questions;
         return give(value, attributesOf(function)[name]);
       })},
      {"cuFuncSetAttribute", address([](CUfunction function, CUfunction_attribute name, int value) {
         return give(&attributesOf(function)[name], value);
       })},
      {"cuLaunchCooperativeKernel", address(launch)},
      {"cuLaunchKernel",
       address([](CUfunction function, unsigned blocks, unsigned, unsigned, unsigned, unsigned, unsigned,
                  unsigned, CUstream stream, void **arguments,
                  void **) { return launch(function, blocks, 0, 0, 0, 0, 0, 0, stream, arguments); })},
      {"cuOccupancyMaxActiveBlocksPerMultiprocessor",
       address([](int *blocks, CUfunction function, int threads, size_t) {
         return give(blocks, 65536 / threads / attributesOf(function)[CU_FUNC_ATTRIBUTE_NUM_REGS]);
       })},
      {"cuStreamIsCapturing", address([](CUstream, CUstreamCaptureStatus *status) {
         ++fake->questions;
         return give(status, fake->capturing);
       })},
      {"cuStreamQuery", address([](CUstream) { return fake->busy ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS; })},
      {"cuCtxGetLimit", address([](size_t *bytes, CUlimit) { return give(bytes, 1024); })},
      {"cuEventCreate",
       address([](CUevent *event, unsigned) { return give(event, &fake->recordedIn.emplace_back()); })},
      {"cuEventRecord", address([](CUevent event, CUstream stream) {
         fake->stamps[event] = fake->now;
         return give(reinterpret_cast<CUstream *>(event), stream);
       })},
      {"cuEventElapsedTime", address([](float *time, CUevent begin, CUevent end) {
         return fake->busy ? CUDA_ERROR_NOT_READY : give(time, fake->stamps[end] - fake->stamps[begin]);
       })},
      {"cuStreamGetId", address([](CUstream stream, unsigned long long *id) { return give(id, stream); })},
      {"cuMemGetInfo", address([](size_t *free, size_t *) { return give(free, fake->freeMemory); })},
      {"cuMemPoolCreate",
       address([](CUmemoryPool *pool, const CUmemPoolProps *) { return give(pool, fake); })},
      {"cuMemAllocFromPoolAsync", address([](CUdeviceptr *start, size_t, CUmemoryPool, CUstream) {
         return give(start, ++fake->allocations);
       })},
      {"cuMemFreeAsync",
       address([](CUdeviceptr, CUstream) { return give(&fake->allocations, fake->allocations - 1); })},
      {"cuPointerGetAttributes", address(describePointer)},
      {"cuMemsetD32Async", address([](CUdeviceptr, unsigned, size_t, CUstream) {
         return give(&fake->memsets, fake->memsets + 1);
       })},
      {"cuEventQuery", address([](CUevent) { return fake->busy ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS; })},
      {"cuGetProcAddress", address([](const char *, void **, int, cuuint64_t,
                                      CUdriverProcAddressQueryResult *) { return CUDA_ERROR_NOT_FOUND; })},
      {"cuThreadExchangeStreamCaptureMode", address([](CUstreamCaptureMode *mode) {
         std::swap(*mode, fake->captureMode);
         return CUDA_SUCCESS;
       })},
  };
  const auto entry = entries.find(name);
  return entry != entries.end() ? entry->second : address([] { return CUDA_ERROR_NOT_SUPPORTED; });
}

} // namespace

FakeDriver::FakeDriver() {
  fake = this;
  context = 1;
  names[reinterpret_cast<CUfunction>(&generic)] = "generic";
}

HoneProgram FakeDriver::program(const HoneObject *objects) {
  return {
      objects,
      [](const char *name, void **function, unsigned, unsigned long long, cudaDriverEntryPointQueryResult *) {
        *function = entryPoint(name);
        return cudaSuccess;
      },
      [](cudaFunction_t *function, const void *) {
        give(function, &fake->generic);
        return cudaSuccess;
      }};
}

} // namespace hone::runtime
