#pragma once

#include "emulator/frontend/program.h"
#include "gpu/cubin_reader.h"
#include "gpu/devices.h"

#include <driver_types.h>

namespace hone::emulator {

/// What the emulator takes from fatbins and cubins: PTX to run, and what the machine code would need.
struct DeviceCode {
  std::vector<std::string> ptx;
  gpu::ResourcesByFunction resources;

  /// `parts` are the fatbins of the objects that a device link made `fatbin` of. Throws if there is no PTX
  /// that the device can run.
  static DeviceCode fromFatbin(const void *fatbin, std::span<const void *const> parts = {});
  /// Throws unless ptxas has kept the PTX in it.
  static DeviceCode fromCubin(std::string_view cubin);
};

class Context;
class Module;

/// A kernel of a loaded module; a CUfunction points to one.
struct Function : std::enable_shared_from_this<Function> {
  Function(Module &module, const Symbol &symbol);

  const ptx::Function &declaration() const { return *symbol.function; }
  void setAttribute(cudaFuncAttribute attribute, int value);

  Module &module;
  const Symbol &symbol;
  const std::string name;
  std::unique_ptr<const Kernel> kernel;
  cudaFuncAttributes attributes{};
};

/// A CUmodule points to one.
class Module {
public:
  Module(Context &context, DeviceCode code, Module *managedFrom);

  /// Throws an ApiError if there is no such kernel.
  Function &function(std::string_view name);
  Function &function(const Symbol &kernel);

  Context &context;
  /// The context whose memory holds the managed variables, if that is another.
  const std::shared_ptr<Context> managedOwner;
  Program program;
  const gpu::ResourcesByFunction resources;

private:
  /// Those that have been asked for.
  std::map<const Symbol *, Function *> functions_;
};

} // namespace hone::emulator
