#pragma once

#include "emulator/decode/program.h"
#include "gpu/cubin_reader.h"
#include "gpu/device_limits.h"

#include <driver_types.h>

namespace hone::emulator {

/// What the emulator takes from fatbins: PTX to run, and what the machine code would need.
struct DeviceCode {
  std::vector<std::string> ptx;
  ResourcesByFunction resources;

  /// `parts` are the fatbins of the objects that a device link made `fatbin` of. Throws if there is no PTX
  /// that the device can run.
  static DeviceCode fromFatbin(const void *fatbin, std::span<const void *const> parts = {});
};

class Module;

/// A kernel of a loaded module; a CUfunction points to one.
struct Function {
  Function(Module &module, const Symbol &symbol);

  const ptx::Function &declaration() const { return *symbol.function; }
  void setAttribute(cudaFuncAttribute attribute, int value);

  Module &module;
  const Symbol &symbol;
  std::unique_ptr<const Kernel> kernel;
  cudaFuncAttributes attributes{};
};

/// A CUmodule points to one.
class Module {
public:
  Module(DeviceCode code, DeviceMemory &memory)
      : program(std::move(code.ptx), memory), resources(std::move(code.resources)) {}

  Program program;
  const ResourcesByFunction resources;
  /// Those that have been asked for. The context owns them.
  std::map<const Symbol *, Function *> functions;
};

} // namespace hone::emulator
