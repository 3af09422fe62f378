#pragma once

#include "emulator/api/core/arrays.h"
#include "emulator/api/core/events.h"
#include "emulator/api/core/module.h"
#include "emulator/api/core/timeline.h"
#include "emulator/check/findings.h"
#include "emulator/meter/grid_footprint.h"

#include <atomic>

namespace hone::emulator {

/// A CUcontext points to one. That of a device's primary context lasts through resets, as on a GPU.
struct ContextHandle {
  static ContextHandle &primary(int device);
  static ContextHandle &create(int device, unsigned flags);
  /// Throws an ApiError if there is no such handle.
  static ContextHandle &at(const void *handle);

  /// Makes the context unless it is live.
  const std::shared_ptr<Context> &start();
  /// Waits for the context's work, and destroys all that belongs to it.
  void stop();

  const int device;
  const bool isPrimary;
  unsigned flags = cudaDeviceMapHost;
  /// Of the context that is live, or else 0. It needs no lock.
  std::atomic<uint64_t> id = 0;
  /// By the driver API.
  unsigned retains = 0;
  bool isRetainedByRuntime = false;
  std::shared_ptr<Context> live;
};

/// What a program has on one device, with a sticky error of its own.
class Context : public std::enable_shared_from_this<Context> {
public:
  explicit Context(ContextHandle &handle) : handle(handle), device(handle.device), streams(*this) {}
  ~Context();

  /// All that are live, the oldest first.
  static const std::vector<Context *> &all();

  void requireHealthy() const { require(failure == cudaSuccess, failure); }

  /// Waits for those operations, or all that have been submitted, and gives the context's error.
  void await(const Operations &operations);
  void synchronize();

  void enablePeer(const Context &peer);
  void disablePeer(const Context *peer);

  /// Writes what kernels have printed. A GPU does so when the host waits for it.
  void flushPrinted();

  /// Made for the first kernel that can call malloc or free; its size is fixed from then on.
  DeviceHeap &heap();
  bool heapInUse() const { return heap_.has_value(); }

  /// `managedFrom` is the same code in another context, whose managed variables this one is to share.
  Module &load(DeviceCode code, Module *managedFrom = nullptr);
  void unload(Module &module);

  ContextHandle &handle;
  const int device;
  // Declared before the modules, which release their variables into it.
  DeviceMemory memory{checksAreWanted()};
  std::vector<std::shared_ptr<Module>> modules;
  /// The module of each registered fatbin or library that has been needed, and the function of each host
  /// stub.
  std::unordered_map<const void *, Module *> modulesByBinary;
  std::unordered_map<const void *, Function *> functionsByStub;
  Streams streams;
  Textures textures;
  L2Contents l2;
  DeviceQueue queue;
  /// Those whose memory its kernels may use.
  std::set<const Context *> peers;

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

/// What belongs to a context, but can be named while another is current.
struct Objects {
  Handles<Module> modules;
  Handles<Function> functions;
  Handles<Stream> streams;
  Handles<Event> events;
  Handles<Array> arrays;
  Handles<Mipmap> mipmaps;
};

Objects &objects();

} // namespace hone::emulator
