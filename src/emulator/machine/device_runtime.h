#pragma once

#include "ptx/module.h"

#include <driver_types.h>

#include <functional>

namespace hone::emulator {

/// What a running grid can ask of the CUDA runtime. Any worker may call it.
class DeviceRuntime {
public:
  struct Child {
    /// The address that device code knows it under.
    uint64_t kernel;
    ptx::Extent grid, block;
    uint32_t dynamicSharedBytes;
  };

  /// 0 also if that is no kernel.
  virtual size_t parameterBytes(uint64_t kernel) = 0;
  virtual cudaError_t launch(const Child &child, std::span<const std::byte> parameters, uint64_t stream) = 0;
  virtual void enqueue(std::function<void()> work, uint64_t stream) = 0;
  virtual cudaError_t attribute(int attribute, int &value) const = 0;
  virtual const char *describe(cudaError_t status, bool byName) const = 0;

protected:
  ~DeviceRuntime() = default;
};

} // namespace hone::emulator
