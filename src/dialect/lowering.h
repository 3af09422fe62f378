#pragma once

#include <string>

namespace llvm {
class Module;
} // namespace llvm

namespace hone::dialect {

struct DeviceSettings {
  bool fastMath = false;
  bool restrictKernelPointers = false;
};

struct HostSettings {
  bool perThreadStream = false;
  std::string unitIdentity;
};

/// These finish, on Clang's unoptimised modules, what the wrapper headers and Clang's options cannot say.
void lowerDevice(llvm::Module &module, const DeviceSettings &settings);
void lowerHost(llvm::Module &module, const HostSettings &settings);

} // namespace hone::dialect
