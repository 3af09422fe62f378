#pragma once

#include "tune/run/compiler.h"
#include "tune/run/driver.h"
#include "tune/run/target.h"

namespace hone::tune {

/// One configuration and its arguments on a device. For workers, whose end frees it all; throws a Rejection.
class Launcher {
public:
  Launcher(const Target &target, const Spec &spec, const KernelCode &code, const std::string &fatbin,
           const Shape &shape);

  /// Restores the outputs, runs the kernel, and returns its milliseconds.
  double launch();
  /// Nothing for a symbol that this configuration lacks.
  std::optional<std::vector<std::byte>> read(const Argument &argument) const;

private:
  struct Placed {
    Buffer::View initial;
    CUdeviceptr address = 0;
  };

  void restore(const Placed &placed) const;

  const Driver driver_;
  const Shape shape_;
  CUfunction function_ = nullptr;
  CUevent start_ = nullptr, end_ = nullptr;
  std::map<const Argument *, Placed> arguments_;
  std::vector<void *> parameters_;
  bool hasRun_ = false;
};

} // namespace hone::tune
