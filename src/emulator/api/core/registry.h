#pragma once

#include "emulator/api/core/context.h"

namespace hone::emulator {

/// What the program's start-up code says of its device code. Registering is cheap: a fatbin is read only when
/// one of its kernels or variables is first needed.
class Registry {
public:
  struct Binary {
    const void *fatbin = nullptr;
    /// After a device link, the fatbins of the objects.
    std::vector<const void *> parts;
    /// The host's pointer to each managed variable, with its name.
    std::vector<std::pair<void **, const char *>> managedVariables;
    bool managedVariablesInUse = false;
    /// Of a library, which the program loads itself.
    std::optional<DeviceCode> code;
    /// The handle of a kernel that is found by its name points here.
    std::set<std::string, std::less<>> kernelNames;
  };

  static Registry &instance();

  Binary *add(std::unique_ptr<Binary> binary) { return binaries_.emplace_back(std::move(binary)).get(); }
  void remove(const Binary &binary);
  /// These throw an ApiError for a wrong handle.
  Binary &library(const void *handle) const;
  Binary &libraryOf(const void *kernel) const;
  /// Gives each of its kernels a handle.
  void nameKernels(Binary &binary);
  void addKernel(Binary &binary, const void *stub, const char *name) { kernels_[stub] = {&binary, name}; }
  void addVariable(Binary &binary, const void *shadow, const char *name) {
    variables_[shadow] = {&binary, name};
  }

  void bindManagedVariables(Context &context, Binary &binary);
  /// For a new context.
  void restoreManagedVariables(Context &context);

  static Module &load(Context &context, const Binary &binary);

  /// `handle` is a kernel's host stub, a library's kernel or a CUfunction.
  Function &function(Context &context, const void *handle);
  std::span<std::byte> variable(Context &context, const void *shadow);

private:
  struct Entry {
    Binary *binary;
    const char *name;
  };

  static std::span<std::byte> storageOf(Context &context, const Entry &variable);

  std::vector<std::unique_ptr<Binary>> binaries_;
  std::unordered_map<const void *, Entry> kernels_, variables_;
};

} // namespace hone::emulator
