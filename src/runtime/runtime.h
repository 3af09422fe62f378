#pragma once

#include "runtime/variant_table.h"

#include <mutex>
#include <optional>
#include <unordered_map>

namespace hone {

struct RuntimeSettings {
  bool eager = false;
  std::filesystem::path jit;
  Cache cache;
  std::chrono::milliseconds compileTimeLimit = std::chrono::seconds(30);
};

/// Sees every launch of the process, and runs a variant in its place where it can. Thread-safe.
class Runtime {
public:
  explicit Runtime(RuntimeSettings settings);

  /// Returns whether it has launched a variant.
  bool launch(const HoneProgramV1 &program, const HoneLaunchV1 &launch);
  uint64_t beginWait();
  void endWait(uint64_t ticket, CUstream stream);
  void unload(const HoneProgramV1 &program);
  void stopCompiling() { queue_.stop(); }

private:
  struct InContext {
    uint64_t context;
    /// Null if the kernel has no variants there.
    std::shared_ptr<VariantTable> table;
    bool mayWait;
  };
  struct Kernel {
    const HoneProgramV1 *program;
    std::vector<InContext> contexts;
  };

  bool connect(const HoneProgramV1 &program);
  std::optional<uint64_t> currentContext() const;
  InContext &find(const HoneProgramV1 &program, const void *hostFunction, uint64_t context);
  InContext meet(const HoneProgramV1 &program, const void *hostFunction, uint64_t context);

  const bool eager_;
  CompileQueue queue_;
  std::mutex mutex_;
  std::optional<DriverApi> driver_;
  bool driverMissing_ = false;
  Activity activity_;
  std::unordered_map<const void *, Kernel> kernels_;
};

} // namespace hone
