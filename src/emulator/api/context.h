#pragma once

#include "emulator/api/arrays.h"
#include "emulator/api/module.h"
#include "emulator/api/streams.h"

namespace hone::emulator {

/// The primary context: all that cudaDeviceReset destroys.
class Context {
public:
  /// Created on demand.
  static Context &primary();
  /// Null before the first use and after a reset.
  static Context *existing();
  static void reset();
  /// The id of the context that exists or is next to be made. It needs no lock.
  static uint64_t currentId();

  void requireHealthy() const { require(failure == cudaSuccess, failure); }

  /// Writes what kernels have printed. A GPU does so when the host waits for it.
  void flushPrinted();

  /// Made for the first kernel that can call malloc or free; its size is fixed from then on.
  DeviceHeap &heap();
  bool heapInUse() const { return heap_.has_value(); }
  cudaMemPool_t defaultPool() { return reinterpret_cast<cudaMemPool_t>(&memory); }

  Function &function(Module &module, std::string_view name);
  Function &function(Module &module, const Symbol &kernel);
  void unload(Module &module);

  // Declared first, as modules release their variables into it.
  DeviceMemory memory;
  Handles<Module> modules;
  Handles<Function> functions;
  /// The module of each registered fatbin that has been needed, and the function of each host stub.
  std::unordered_map<const void *, Module *> modulesByBinary;
  std::unordered_map<const void *, Function *> functionsByStub;
  Streams streams;
  Handles<Array> arrays;
  Handles<Mipmap> mipmaps;
  Textures textures;
  uint64_t lastTextureHandle = 0;

  /// The error of the kernel that failed.
  cudaError_t failure = cudaSuccess;
  std::string printed;
  std::map<cudaLimit, size_t> limits{
      {cudaLimitStackSize, 1024},           {cudaLimitPrintfFifoSize, 1 << 20},
      {cudaLimitMallocHeapSize, 8 << 20},   {cudaLimitDevRuntimePendingLaunchCount, 2048},
      {cudaLimitMaxL2FetchGranularity, 64}, {cudaLimitPersistingL2CacheSize, 0}};
  cudaFuncCache cachePreference = cudaFuncCachePreferNone;

private:
  std::optional<DeviceHeap> heap_;
};

} // namespace hone::emulator
