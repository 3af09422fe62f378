#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hone::protocol {

/// What a relocatable object tells the device link about its bitcode for one virtual architecture.
struct LinkUnit {
  /// The name under which nvlink lists the object.
  std::string moduleId;
  /// The real architectures that were made from it, without a prefix, and whether PTX was embedded.
  std::vector<std::string> machineCode;
  bool ptx = false;
  bool flushToZero = false;
  bool specialize = false;
  /// It has calls that only a whole program can inline, or make without the full calling convention.
  bool hasOpenCalls = false;
  std::vector<std::string> kernels;
  /// Those that other objects may define too.
  std::vector<std::string> sharedKernels;
};

/// This section is a run of records: an encoded LinkUnit and an encoded ModuleImage, each after its size in
/// eight bytes.
inline constexpr std::string_view linkSection = ".hone.link";

} // namespace hone::protocol
